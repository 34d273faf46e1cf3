#pragma once

#include <bit>

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

FHEGPU_HOST_DEVICE constexpr size_t ceil_div(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}

FHEGPU_HOST_DEVICE constexpr size_t round_up(size_t value, size_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// log2 of a power of two.
constexpr int exact_log2(size_t value) { return std::countr_zero(value); }

template <size_t Value>
inline constexpr int kLog2 = exact_log2(Value);

/// `value` modulo 2^bits, for fewer bits than the type has.
template <class Unsigned>
FHEGPU_HOST_DEVICE constexpr Unsigned low_bits(Unsigned value, int bits) {
  return value & ((Unsigned{1} << bits) - 1);
}

/// The low `bits` bits of `value` in reverse order.
FHEGPU_HOST_DEVICE u32 reverse_bits(u32 value, int bits) {
#ifdef __CUDA_ARCH__
  value = __brev(value);
#else
  value = __builtin_bswap32(value);
  value = (value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f);
  value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
  value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
#endif
  return static_cast<u32>(u64{value} >> (32 - bits));
}

}  // namespace fhegpu::kernels
