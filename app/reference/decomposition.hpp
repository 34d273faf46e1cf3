#pragma once

#include <span>

#include "app/model/parameters.hpp"

namespace fhegpu::reference {

/// What a digit of 1 is worth at a level.
template <class AnyWord = Word>
AnyWord level_weight(Decomposition decomposition, size_t level) {
  return AnyWord{1} << (kBitsOf<AnyWord> - decomposition.bits() + decomposition.base_log * level);
}

/// TFHE-rs's digits, which lie in [-base / 2, base / 2], both ends included.
template <class AnyWord>
void decompose_balanced(AnyWord word, Decomposition decomposition, std::span<AnyWord> digits) {
  const int bits = decomposition.bits();
  const AnyWord with_rounding_bit = word >> (kBitsOf<AnyWord> - 1 - bits);
  const bool rounded_up = with_rounding_bit % 2 == 1;
  const AnyWord half_range = AnyWord{1} << (bits - 1);
  AnyWord rounded = (with_rounding_bit / 2 + with_rounding_bit % 2) & (2 * half_range - 1);
  if (rounded > half_range || (rounded == half_range && rounded_up)) rounded -= 2 * half_range;

  const AnyWord half_base = AnyWord{1} << (decomposition.base_log - 1);
  auto state = static_cast<Signed<AnyWord>>(rounded);
  for (AnyWord& digit : digits) {
    digit = static_cast<AnyWord>(state) & (2 * half_base - 1);
    state >>= decomposition.base_log;
    const bool next_is_high = (static_cast<AnyWord>(state) & half_base) != 0;
    const bool carries = digit + static_cast<AnyWord>(next_is_high) > half_base;
    digit -= static_cast<AnyWord>(carries) * 2 * half_base;
    state += static_cast<Signed<AnyWord>>(carries);
  }
}

/// Writes one digit for each level, least significant first, as two's complement words.
template <class AnyWord = Word>
void decompose(std::type_identity_t<AnyWord> word, Decomposition decomposition,
               std::span<std::type_identity_t<AnyWord>> digits) {
  if (decomposition.digits == Digits::kBalanced)
    return decompose_balanced(word, decomposition, digits);

  if (decomposition.digits != Digits::kTruncated)
    word += level_weight<AnyWord>(decomposition, 0) / 2;
  const AnyWord base = AnyWord{1} << decomposition.base_log;
  const AnyWord lowest = decomposition.digits == Digits::kUnsigned ? 0 : -(base / 2);
  AnyWord rest = word >> (kBitsOf<AnyWord> - decomposition.bits());
  for (AnyWord& digit : digits) {
    digit = (rest - lowest) % base + lowest;
    rest = (rest - digit) / base;
  }
}

}  // namespace fhegpu::reference
