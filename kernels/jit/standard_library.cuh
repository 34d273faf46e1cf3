#pragma once

// NVRTC comes with no standard library, and CCCL's headers are not installed with it. This file
// declares the little that the kernels use, and compiler.cpp gives it to NVRTC in place of each
// standard header. A kernel that uses anything more fails the test that compiles a sample of
// instances.

// NOLINTBEGIN: the standard dictates these names.
namespace std {

using size_t = decltype(sizeof(0));
using uint8_t = unsigned char;
using uint32_t = unsigned int;
using uint64_t = unsigned long;
using int32_t = int;
using int64_t = long;

/// Only the host's functions return one, and NVRTC sees no more than their declarations.
template <class T>
class vector;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class A>
inline constexpr bool is_same_v<A, A> = true;

template <class T>
inline constexpr bool is_const_v = is_same_v<T, const T>;

template <bool Condition, class Then, class Else>
struct conditional {
  using type = Then;
};
template <class Then, class Else>
struct conditional<false, Then, Else> {
  using type = Else;
};
template <bool Condition, class Then, class Else>
using conditional_t = typename conditional<Condition, Then, Else>::type;

template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr int countr_zero(T value) {
  int count = 0;
  while (count < 8 * static_cast<int>(sizeof(T)) && (value >> count & 1) == 0) ++count;
  return count;
}

template <class T>
constexpr T bit_ceil(T value) {
  T power = 1;
  while (power < value) power *= 2;
  return power;
}

template <class T>
constexpr bool has_single_bit(T value) {
  return bit_ceil(value) == value;
}

}  // namespace std
// NOLINTEND
