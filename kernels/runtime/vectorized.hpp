#pragma once

// Runs a hot loop of the host with the vector instructions that a context has chosen. The loop is
// written once, as a generic lambda, and vectorized() compiles it for each InstructionSet:
//
//     vectorized(threads.instructions, [&]<class Vector>(VectorType<Vector>) { ... });
//
// `Vector` is the compiler's own vector type for a register full of doubles, on which the usual
// operators work lane by lane. A lambda that has only plain loops may take `auto` and ignore it,
// since the compiler vectorizes those for the same instructions.
//
// Only code that is inlined into vectorized() gets the wider instructions. Every function that a
// hot loop calls is therefore marked FHEGPU_INLINE or FHEGPU_HOST_DEVICE. No whole file is compiled
// for a newer processor, so the linker cannot pick such a copy of a shared inline function.

#include <bit>
#include <utility>

#include "kernels/runtime/threads.hpp"

#define FHEGPU_INLINE __attribute__((always_inline)) inline

namespace fhegpu::kernels {

template <class Vector>
struct VectorType {};

template <class Vector>
inline constexpr u32 kLanes = sizeof(Vector) / sizeof(double);

namespace detail {

// Each instruction set has its vector, a function that runs a body with it, and one that fills it.
// GCC 12 would fill the lanes one by one in a function that was not written for that set.

using TwoDoubles = double __attribute__((vector_size(16)));

template <class Body>
__attribute__((flatten)) void with_baseline(const Body& body) {
  body(VectorType<TwoDoubles>{});
}

inline void fill(TwoDoubles& vector, double x) { vector = TwoDoubles{x, x}; }

#ifdef __x86_64__
using FourDoubles = double __attribute__((vector_size(32)));

template <class Body>
__attribute__((flatten, target("avx2,fma,bmi2"))) void with_avx2(const Body& body) {
  body(VectorType<FourDoubles>{});
}

__attribute__((target("avx2"))) inline void fill(FourDoubles& vector, double x) {
  vector = FourDoubles{x, x, x, x};
}

using EightDoubles = double __attribute__((vector_size(64)));

template <class Body>
__attribute__((flatten, target("avx512dq,avx512bw,avx512vl,fma,bmi2"))) void with_avx512(
    const Body& body) {
  body(VectorType<EightDoubles>{});
}

__attribute__((target("avx512f"))) inline void fill(EightDoubles& vector, double x) {
  vector = EightDoubles{x, x, x, x, x, x, x, x};
}
#endif

}  // namespace detail

/// Calls body(VectorType<Vector>{}), compiled for `instructions`, which the processor must have.
template <class Body>
void vectorized([[maybe_unused]] InstructionSet instructions, const Body& body) {
#ifdef __x86_64__
  if (instructions == InstructionSet::kAvx512) return detail::with_avx512(body);
  if (instructions == InstructionSet::kAvx2) return detail::with_avx2(body);
#endif
  detail::with_baseline(body);
}

/// Returns the vector whose lane i is lane Source(i) of `a` followed by `b`.
template <auto Source, class Vector, u32... Lanes>
FHEGPU_INLINE Vector shuffle(Vector a, Vector b, std::integer_sequence<u32, Lanes...> /*lanes*/) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a, b, Source(Lanes)...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Source(Lanes)...});
#endif
}

template <auto Source, class Vector>
FHEGPU_INLINE Vector shuffle(Vector a, Vector b) {
  return shuffle<Source>(a, b, std::make_integer_sequence<u32, kLanes<Vector>>{});
}

/// Returns a vector with `value` in every lane.
template <class Vector>
FHEGPU_INLINE Vector broadcast(double value) {
  Vector vector;
  detail::fill(vector, value);
  return vector;
}

// Only AVX-512 converts between vectors of doubles and of 64-bit integers. The two functions below
// do so with additions, which a compiler can vectorize for any instructions. They rest on this
// constant: doubles within 2^51 of it are 1 apart, and so are their bit patterns.
inline constexpr double kUnitSpacing = 0x1.8p52;

/// Rounds a value of less than 2^51 in magnitude to the nearest integer.
FHEGPU_INLINE i64 nearest_small_integer(double value) {
  return static_cast<i64>(std::bit_cast<u64>(value + kUnitSpacing) -
                          std::bit_cast<u64>(kUnitSpacing));
}

/// Converts an integer of less than 2^51 in magnitude.
FHEGPU_INLINE double small_integer_to_double(i64 value) {
  return std::bit_cast<double>(value + std::bit_cast<i64>(kUnitSpacing)) - kUnitSpacing;
}

/// Returns what is left of a value of less than 2^51 in magnitude when the nearest integer is taken
/// away, which is from -1/2 to 1/2.
FHEGPU_INLINE double signed_fraction(double value) {
  return value - ((value + kUnitSpacing) - kUnitSpacing);
}

/// Divides a batch of `count` ciphertexts into groups of at most `most`, and calls body(first,
/// size) for each, in parallel. A thread reads a key once for a whole group. Every thread gets the
/// same number of groups, and their sizes differ by at most one.
template <class Body>
void for_each_group(Threads threads, size_t count, size_t most, const Body& body) {
  const auto workers = static_cast<size_t>(threads.count);
  const size_t groups = std::min(count, workers * ceil_div(count, workers * most));
  threads.for_each(groups, [&](size_t group) {
    const size_t first = group * count / groups;
    body(first, (group + 1) * count / groups - first);
  });
}

}  // namespace fhegpu::kernels
