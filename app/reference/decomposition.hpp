#pragma once

#include <span>

#include "app/model/parameters.hpp"

namespace fhegpu::reference {

/// What a digit of 1 is worth at a level.
inline Word level_weight(Decomposition decomposition, size_t level) {
  return Word{1} << (kWordBits - decomposition.bits() + decomposition.base_log * level);
}

/// TFHE-rs's digits, which lie in [-base / 2, base / 2], both ends included.
inline void decompose_balanced(Word word, Decomposition decomposition, std::span<Word> digits) {
  const int bits = decomposition.bits();
  const Word with_rounding_bit = word >> (kWordBits - 1 - bits);
  const bool rounded_up = with_rounding_bit % 2 == 1;
  const Word half_range = Word{1} << (bits - 1);
  Word rounded = (with_rounding_bit / 2 + with_rounding_bit % 2) & (2 * half_range - 1);
  if (rounded > half_range || (rounded == half_range && rounded_up)) rounded -= 2 * half_range;

  const Word half_base = Word{1} << (decomposition.base_log - 1);
  auto state = static_cast<std::int64_t>(rounded);
  for (Word& digit : digits) {
    digit = static_cast<Word>(state) & (2 * half_base - 1);
    state >>= decomposition.base_log;
    const bool next_is_high = (static_cast<Word>(state) & half_base) != 0;
    const bool carries = digit + static_cast<Word>(next_is_high) > half_base;
    digit -= static_cast<Word>(carries) * 2 * half_base;
    state += static_cast<std::int64_t>(carries);
  }
}

/// Writes one digit for each level, least significant first, as two's complement words.
inline void decompose(Word word, Decomposition decomposition, std::span<Word> digits) {
  if (decomposition.digits == Digits::kBalanced)
    return decompose_balanced(word, decomposition, digits);

  if (decomposition.digits != Digits::kTruncated) word += level_weight(decomposition, 0) / 2;
  const Word base = Word{1} << decomposition.base_log;
  const Word lowest = decomposition.digits == Digits::kUnsigned ? 0 : -(base / 2);
  Word rest = word >> (kWordBits - decomposition.bits());
  for (Word& digit : digits) {
    digit = (rest - lowest) % base + lowest;
    rest = (rest - digit) / base;
  }
}

}  // namespace fhegpu::reference
