#pragma once

// The butterflies of the integer bootstrap's negacyclic number-theoretic transform (NTT), which a
// thread runs in its registers. The NTT is an FFT modulo a prime p, and so is exact. It is a tree
// of remainders like the FFT of fft/butterflies.hpp, with N leaves, the spectrum's slots.
//
// Node 1 is a polynomial modulo X^N + 1. Node n, modulo X^2h - w^2, splits into node 2n, modulo
// X^h - w, and node 2n + 1, modulo X^h + w. The inverse of w is minus the twiddle of n's mirror
// image, the node as far from the other end of its depth. So one table serves both directions.
//
// No sum overflows, since an i32 holds magnitudes up to 16 p (see residues.hpp):
//
// - Forward. A digit is below p, and each of at most 12 stages adds or subtracts one product of
//   less than 5p/4. That is below 16 p.
// - Keybundle. Key values and monomials are at most p/2. Up to 15 of their products, reduced by
//   Montgomery's method, and one more key value are below 15 p / 128 + p / 2 + p / 2 < 9p/8.
// - External product. Up to 8 rows each give less than 16 p * 9p/8, so the sum is below 2^62, and
//   after Montgomery's reduction below 8 * 18 p / 32 + p / 2 = 5 p. A classic key's values are
//   at most p/2, so 18 of its rows give no more than that. With more rows the digits' spectra are
//   reduced first. Each row then gives less than 5p/4 * 9p/8, so 102 of them give no more either.
// - Inverse. Say that a value has been doubled d times if it is below 2^d * 5p/4; the external
//   product has d = 2. A butterfly's inputs have the same d. Its sum has d + 1, and its difference
//   is multiplied, which leaves d = 0. Inputs with d = 3 are reduced to d = 0 first, so that no sum
//   or difference reaches 10 p.
//
// Below, `Residue` is an i32 or a Cell; a test runs the same templates on intervals. `Radix` is the
// number of values that a thread holds, and `Twiddles` is anything that gives a Factor by index.

#include "kernels/ntt/residues.hpp"

namespace fhegpu::kernels::ntt {

/// The limits on which the proof above rests: N, the rows of a GGSW, and the terms of a keybundle.
inline constexpr u32 kLargestSize = 4096;
inline constexpr u32 kMostRows = 8;
inline constexpr u32 kMostClassicRows = 18;
inline constexpr u32 kMostReducedRows = 102;
inline constexpr u32 kMostTerms = 16;
/// The doublings d of an external product, and the most that any value may have.
inline constexpr int kProductDoublings = 2;
inline constexpr int kMostDoublings = 3;
/// A pass of the inverse leaves every value with at most this many doublings, since a thread of the
/// next pass cannot know, when compiling, which of the outputs it gets.
inline constexpr int kDoublingsBetweenPasses = 1;

/// Sets (a, b) = (a + b w, a - b w): a Cooley-Tukey butterfly.
FHEGPU_HOST_DEVICE void butterfly(i32& a, i32& b, Factor w, const Prime& p) {
  const i32 sum = multiply_add(b, w, a, p);
#ifdef __CUDA_ARCH__
  // b = a - sum + a is one addition of three terms. From C++ the compiler would make it 2a - sum,
  // which runs on the multiplier.
  asm("{ .reg .s32 t; sub.s32 t, %1, %2; add.s32 %0, t, %1; }" : "=r"(b) : "r"(a), "r"(sum));
#else
  b = a - (sum - a);
#endif
  a = sum;
}

/// Sets (a, b) = (a + b, b - a).
FHEGPU_HOST_DEVICE void add_and_subtract(i32& a, i32& b, [[maybe_unused]] const Prime& p) {
#ifdef __CUDA_ARCH__
  // The compiler gives additions of two terms to the multiplier, which has enough to do. A third
  // term, a zero that the compiler cannot see, keeps them on the adder.
  asm("{ .reg .s32 s, d; add.s32 s, %0, %1; sub.s32 d, %1, %0;"
      "add.s32 %0, s, %2; add.s32 %1, d, %2; }"
      : "+r"(a), "+r"(b)
      : "r"(p.zero));
#else
  const i32 difference = b - a;
  a += b;
  b = difference;
#endif
}

/// Sets (a, b) = (a + b, (b - a) w): a Gentleman-Sande butterfly. With the twiddle of the node's
/// mirror image for w, it undoes butterfly() but for a factor of 2.
FHEGPU_HOST_DEVICE void inverse_butterfly(i32& a, i32& b, Factor w, const Prime& p) {
  add_and_subtract(a, b, p);
  b = multiply_add(b, w, 0, p);
}

FHEGPU_HOST_DEVICE void butterfly(Cell& a, Cell& b, Factor w, const Prime& p) {
  FHEGPU_UNROLL
  for (int i = 0; i < Cell::kResidues; ++i) butterfly(a.residues[i], b.residues[i], w, p);
}

FHEGPU_HOST_DEVICE void inverse_butterfly(Cell& a, Cell& b, Factor w, const Prime& p) {
  FHEGPU_UNROLL
  for (int i = 0; i < Cell::kResidues; ++i) inverse_butterfly(a.residues[i], b.residues[i], w, p);
}

FHEGPU_HOST_DEVICE Cell reduced(Cell cell, const Prime& p) {
  FHEGPU_UNROLL
  for (i32& residue : cell.residues) residue = reduced(residue, p);
  return cell;
}

/// Runs log2(Radix) stages of the forward NTT. It takes equally spaced coefficients of a node to
/// one coefficient of each of its `Radix` descendants. `twiddles` are those of the node's subtree,
/// breadth first from index 1.
template <class Residue, int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void split(Residue (&x)[Radix], const Twiddles& twiddles, const Prime& p) {
  FHEGPU_UNROLL
  for (int depth = 0; depth < kLog2<Radix>; ++depth) {
    const int half = Radix / 2 >> depth;
    FHEGPU_UNROLL
    for (int pair = 0; pair < Radix / 2; ++pair) {
      const int node = pair / half;
      const int low = pair + node * half;
      butterfly(x[low], x[low + half], twiddles[(1 << depth) + node], p);
    }
  }
}

/// Follows the doublings through `stages` stages of the inverse, for values that all start with
/// `initial`. Bit i of the result is set if value i then has more than `most`. A value is the sum
/// of its butterfly in stage s if bit s of its index is clear, and else the multiplied difference.
constexpr u64 doubled_more_than(int most, int initial, int stages) {
  u64 values = 0;
  for (int index = 0; index < 64; ++index) {
    int doublings = initial;
    for (int stage = 0; stage < stages; ++stage) {
      const bool is_sum = (index >> stage & 1) == 0;
      doublings = is_sum ? doublings % kMostDoublings + 1 : 0;
    }
    if (doublings > most) values |= u64{1} << index;
  }
  return values;
}

/// Reduces the values that have more than `Most` doublings after `Stages` stages of the inverse, if
/// all started with `Initial`. Which values those are is known when compiling.
template <int Most, int Initial, int Stages, class Residue, int Radix>
FHEGPU_HOST_DEVICE void limit_doublings(Residue (&x)[Radix], const Prime& p) {
  constexpr u64 kValues = doubled_more_than(Most, Initial, Stages);
  FHEGPU_UNROLL
  for (int i = 0; i < Radix; ++i) {
    if ((kValues >> i & 1) != 0) x[i] = reduced(x[i], p);
  }
}

/// Undoes the last `Stages` stages of split(), each leaving a factor of 2. `mirrored` are the
/// twiddles of the mirror image's subtree, and the values have been doubled `Initial` times.
template <int Stages, int Initial, class Residue, int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void merge_stages(Residue (&x)[Radix], const Twiddles& mirrored,
                                     const Prime& p) {
  if constexpr (Stages > 0) {
    merge_stages<Stages - 1, Initial>(x, mirrored, p);
    limit_doublings<kMostDoublings - 1, Initial, Stages - 1>(x, p);
    constexpr int kHalf = 1 << (Stages - 1);
    FHEGPU_UNROLL
    for (int pair = 0; pair < Radix / 2; ++pair) {
      const int node = pair / kHalf;
      const int low = pair + node * kHalf;
      inverse_butterfly(x[low], x[low + kHalf], mirrored[Radix / kHalf - 1 - node], p);
    }
  }
}

/// Undoes split(), leaving a factor of `Radix`. The values come with at most `Initial` doublings,
/// and leave with at most kDoublingsBetweenPasses. `mirrored` is as for merge_stages().
template <int Initial = kDoublingsBetweenPasses, class Residue, int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void merge(Residue (&x)[Radix], const Twiddles& mirrored, const Prime& p) {
  merge_stages<kLog2<Radix>, Initial>(x, mirrored, p);
  limit_doublings<kDoublingsBetweenPasses, Initial, kLog2<Radix>>(x, p);
}

/// Does merge() at node 1, which is its own mirror image, but leaves out the last multiplication:
/// the upper half of the results has yet to be multiplied by twiddles[1]. A caller gets that for
/// free when it scales them to the torus; see UniformConstants.
template <class Residue, int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void merge_root(Residue (&x)[Radix], const Twiddles& twiddles, const Prime& p) {
  constexpr int kStages = kLog2<Radix> - 1;
  merge_stages<kStages, kDoublingsBetweenPasses>(x, twiddles, p);
  limit_doublings<kMostDoublings - 1, kDoublingsBetweenPasses, kStages>(x, p);
  FHEGPU_UNROLL
  for (int low = 0; low < Radix / 2; ++low) add_and_subtract(x[low], x[low + Radix / 2], p);
}

}  // namespace fhegpu::kernels::ntt
