#pragma once

// A caller's array of torus words, which have 64 or 32 bits.
//
// Kernels touch such arrays only when they start and end, so the width is a run-time value there
// and no kernel is built twice for it. The words that a blind rotation works on have a type of
// their own; see accumulator_words.hpp.

#include <type_traits>

#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

/// Its value is the bytes of a word.
enum class WordWidth : u8 { k32 = 4, k64 = 8 };

FHEGPU_HOST_DEVICE constexpr size_t bytes_of(WordWidth width) { return static_cast<size_t>(width); }
FHEGPU_HOST_DEVICE constexpr int bits_of(WordWidth width) { return 8 * static_cast<int>(width); }

/// `Memory` is void or const void. Values come and go as 64-bit words, of which a 32-bit word is
/// the top half.
template <class Memory>
struct TorusWords {
  Memory* first;
  WordWidth width = WordWidth::k64;

  template <class Word>
  [[nodiscard]] FHEGPU_HOST_DEVICE auto* as() const {
    return static_cast<std::conditional_t<std::is_const_v<Memory>, const Word, Word>*>(first);
  }

  FHEGPU_HOST_DEVICE TorusWords operator+(size_t words) const {
    return {as<u8>() + words * bytes_of(width), width};
  }

  FHEGPU_HOST_DEVICE u64 operator[](size_t index) const {
    return width == WordWidth::k64 ? as<u64>()[index] : u64{as<u32>()[index]} << 32;
  }

  /// Rounds the value to the width.
  FHEGPU_HOST_DEVICE void store(size_t index, u64 value) const {
    if (width == WordWidth::k64) {
      as<u64>()[index] = value;
    } else {
      as<u32>()[index] = static_cast<u32>(round_to_bits(value, 32));
    }
  }
};

using InputWords = TorusWords<const void>;
using OutputWords = TorusWords<void>;

}  // namespace fhegpu::kernels
