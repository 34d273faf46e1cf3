#pragma once

#include <cmath>

#include "kernels/core/bits.hpp"

namespace fhegpu::kernels {

/// A "scaled" double is a torus value times this, so that a 32-bit word is one conversion away. One
/// turn of the torus is then kTorusScale.
inline constexpr double kTorusScale = 0x1p32;

FHEGPU_HOST_DEVICE i64 nearest_integer(double value) {
#ifdef __CUDA_ARCH__
  return __double2ll_rn(value);
#else
  return std::llrint(value);
#endif
}

/// The word of a scaled value of less than 2^51 turns. Its lowest bit is always zero.
FHEGPU_HOST_DEVICE u64 scaled_to_word(double scaled) {
  constexpr double kRoundsToWholeTurns = 0x1.8p52 * kTorusScale;
  const double fraction = scaled - ((scaled + kRoundsToWholeTurns) - kRoundsToWholeTurns);
  // Half a turn is 2^63, which would saturate the conversion; half of that does not.
  return static_cast<u64>(nearest_integer(fraction * (kTorusScale / 2))) << 1;
}

/// The top half of the word of a scaled value of less than 2^31 turns.
FHEGPU_HOST_DEVICE u32 scaled_to_half_word(double scaled) {
  return static_cast<u32>(nearest_integer(scaled));
}

/// Rounds a word to its top `bits` bits, halves upward.
FHEGPU_HOST_DEVICE u64 round_to_bits(u64 word, int bits) {
  return (word + (u64{1} << (63 - bits))) >> (64 - bits);
}

/// Coefficient `index` of a polynomial modulo X^size + 1, for any index modulo 2 * size.
template <class Polynomial>
FHEGPU_HOST_DEVICE auto negacyclic_at(Polynomial polynomial, u32 size, u32 index) {
  const auto value = polynomial[index & (size - 1)];
  return (index & size) != 0 ? -value : value;
}

}  // namespace fhegpu::kernels
