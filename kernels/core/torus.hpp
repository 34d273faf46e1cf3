#pragma once

// Torus words, their conversions, and views of a caller's arrays of them.
//
// The torus is the real numbers modulo 1, and a "turn" is the whole of it. A 64-bit word w stands
// for w / 2^64, so integer arithmetic wraps as the torus does. A caller's arrays have words of 64
// or 32 bits. Kernels touch them only when they start and end, so the width is a run-time value
// there and no kernel is built twice for it. The words that a blind rotation works on have a type
// of their own; see HalfWords and WholeWords in decomposition.hpp.

#include <cmath>
#include <type_traits>

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// A "scaled" double is a number of turns times this, so that rounding it to an integer gives a
/// 32-bit word in one conversion. The inexact FFT's products are scaled doubles.
inline constexpr double kTorusScale = 0x1p32;

FHEGPU_HOST_DEVICE i64 nearest_integer(double value) {
#ifdef __CUDA_ARCH__
  return __double2ll_rn(value);
#else
  return std::llrint(value);
#endif
}

/// Converts a scaled double of less than 2^51 turns to a 64-bit word, dropping the whole turns. The
/// word's lowest bit is always zero.
FHEGPU_HOST_DEVICE u64 scaled_to_word(double scaled) {
  // Doubles near 1.5 * 2^52 turns are one turn apart, so adding this and subtracting it again
  // rounds a value to whole turns.
  constexpr double kRoundsToWholeTurns = 0x1.8p52 * kTorusScale;
  const double fraction = scaled - ((scaled + kRoundsToWholeTurns) - kRoundsToWholeTurns);
  // Half a turn is 2^63, which would saturate the conversion; half of that does not.
  return static_cast<u64>(nearest_integer(fraction * (kTorusScale / 2))) << 1;
}

/// Converts a scaled double to a 32-bit word, dropping the whole turns. It must be less than 2^31
/// turns, so that it fits in a 64-bit integer on the way.
FHEGPU_HOST_DEVICE u32 scaled_to_half_word(double scaled) {
  return static_cast<u32>(nearest_integer(scaled));
}

/// Rounds a word to its top `bits` bits, halves upward, and returns them as a number below 2^bits.
FHEGPU_HOST_DEVICE u64 round_to_bits(u64 word, int bits) {
  return (word + (u64{1} << (63 - bits))) >> (64 - bits);
}

/// Returns coefficient `index` of a negacyclic polynomial, one modulo X^size + 1, for any index
/// modulo 2 * size: the upper half is the lower half negated. Coefficient j of the polynomial times
/// X^d is thus negacyclic_at(j - d). `Polynomial` is anything that can be indexed, and `size` is a
/// power of two.
template <class Polynomial>
FHEGPU_HOST_DEVICE auto negacyclic_at(Polynomial polynomial, u32 size, u32 index) {
  const auto value = polynomial[index & (size - 1)];
  return (index & size) != 0 ? -value : value;
}

/// The width of the words in an array. An enumerator's value is the number of bytes in a word.
enum class WordWidth : u8 { k32 = 4, k64 = 8 };

FHEGPU_HOST_DEVICE constexpr size_t bytes_of(WordWidth width) { return static_cast<size_t>(width); }
FHEGPU_HOST_DEVICE constexpr int bits_of(WordWidth width) { return 8 * static_cast<int>(width); }

/// A pointer to torus words whose width is known at run time. `Memory` is void or const void.
/// Values are loaded and stored as 64-bit words, of which a 32-bit word is the top half.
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

  /// Stores a value, rounded to the array's width.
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

/// A view of the ciphertexts of a batch. Item i is ciphertext indices[i] of the array, or
/// ciphertext i if there are no indices. `Memory` is void or const void. `Kind` is LweKind or
/// GlweKind, a tag that keeps one kind of ciphertext from being passed as the other.
template <class Memory, class Kind>
struct Ciphertexts {
  Memory* words = nullptr;
  size_t stride = 0;  ///< Words from one ciphertext to the next.
  const u32* indices = nullptr;
  WordWidth width = WordWidth::k64;
  /// The distance between two items' indices. With 2 they are the low halves of 64-bit values.
  u8 index_step = 1;

  FHEGPU_HOST_DEVICE TorusWords<Memory> operator[](size_t item) const {
    return TorusWords<Memory>{words, width} +
           (indices != nullptr ? indices[item * index_step] : item) * stride;
  }

  [[nodiscard]] Ciphertexts<const void, Kind> as_inputs() const {
    return {words, stride, indices, width, index_step};
  }

  /// Returns a view of the items from number `first` on.
  [[nodiscard]] Ciphertexts from(size_t first) const {
    if (indices != nullptr) return {words, stride, indices + first * index_step, width, index_step};
    return {(*this)[first].first, stride, nullptr, width};
  }
};

struct LweKind {};
struct GlweKind {};

using LweInputs = Ciphertexts<const void, LweKind>;
using LweOutputs = Ciphertexts<void, LweKind>;
using GlweInputs = Ciphertexts<const void, GlweKind>;
using GlweOutputs = Ciphertexts<void, GlweKind>;

/// Sample extraction: returns word `index` of the LWE that encrypts coefficient t = `coefficient`
/// of a GLWE's message. Each mask polynomial A becomes A[t], ..., A[0], -A[N-1], ..., -A[t+1], and
/// the LWE's last word is coefficient t of the body. `mask_words` is k N, and `Words` is anything
/// that gives the GLWE's words by index.
template <class Words>
FHEGPU_HOST_DEVICE auto extracted_word(Words glwe, u32 polynomial_size, u32 mask_words,
                                       u32 coefficient, u32 index) {
  if (index == mask_words) return glwe[mask_words + coefficient];
  const u32 in_polynomial = index % polynomial_size;
  const auto word = glwe[index - in_polynomial + (coefficient - in_polynomial) % polynomial_size];
  return in_polynomial > coefficient ? -word : word;
}

}  // namespace fhegpu::kernels
