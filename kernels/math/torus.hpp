#pragma once

#include <cmath>

#include "kernels/math/bits.hpp"

namespace fhegpu::kernels {

/// Doubles count the torus in ticks of 2^-32, so that a 32-bit word is one conversion away.
inline constexpr double kTicksPerTurn = 0x1p32;

FHEGPU_HOST_DEVICE i64 nearest_integer(double value) {
#ifdef __CUDA_ARCH__
  return __double2ll_rn(value);
#else
  return std::llrint(value);
#endif
}

/// The word of a value below 2^51 turns, to the nearest even number.
FHEGPU_HOST_DEVICE u64 ticks_to_word(double ticks) {
  constexpr double kRoundsToWholeTurns = 0x1.8p52 * kTicksPerTurn;
  const double fraction = ticks - ((ticks + kRoundsToWholeTurns) - kRoundsToWholeTurns);
  // Half a turn is 2^63, which would saturate the conversion; half of that does not.
  return static_cast<u64>(nearest_integer(fraction * (kTicksPerTurn / 2))) << 1;
}

/// The top half of the word of a value below 2^31 turns.
FHEGPU_HOST_DEVICE u32 ticks_to_half_word(double ticks) {
  return static_cast<u32>(nearest_integer(ticks));
}

/// Rounds a word to its top `bits` bits, halves upward.
FHEGPU_HOST_DEVICE u64 round_to_bits(u64 word, int bits) {
  return (word + (u64{1} << (63 - bits))) >> (64 - bits);
}

/// Coefficient `index` of a polynomial modulo X^size + 1, for any index modulo 2 * size.
template <class Word>
FHEGPU_HOST_DEVICE Word negacyclic_at(const Word* polynomial, u32 size, u32 index) {
  const Word value = polynomial[index & (size - 1)];
  return (index & size) != 0 ? -value : value;
}

}  // namespace fhegpu::kernels
