#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace fhegpu {

using std::size_t;

/// An integer modulo 2^64, which stands for the torus value word / 2^64. Under a smaller modulus,
/// such as that of the 32-bit torus, a value takes its top bits.
using Word = std::uint64_t;
inline constexpr int kWordBits = 64;

/// A word as an implementation on the 32-bit torus stores it.
using HalfWord = std::uint32_t;

/// An integer modulo 2^128, of the torus that squashed ciphertexts are on. In an array of Words it
/// takes two, the low half first.
using WideWord = unsigned __int128;
inline constexpr int kWideWordBits = 128;

// Below, a template's `AnyWord` is Word or WideWord.

template <class AnyWord>
inline constexpr int kBitsOf = 8 * sizeof(AnyWord);

template <class AnyWord>
using Signed = std::conditional_t<std::is_same_v<AnyWord, WideWord>, __int128, std::int64_t>;

/// The same memory, to be copied or compared.
template <class AnyWord>
std::span<const Word> as_words(std::span<const AnyWord> words) {
  return {reinterpret_cast<const Word*>(words.data()), words.size_bytes() / sizeof(Word)};
}

inline std::vector<Word> widened(std::span<const HalfWord> halves) {
  std::vector<Word> words(halves.size());
  for (size_t i = 0; i < words.size(); ++i) words[i] = Word{halves[i]} << 32;
  return words;
}

inline std::vector<HalfWord> top_halves(std::span<const Word> words) {
  std::vector<HalfWord> halves(words.size());
  for (size_t i = 0; i < words.size(); ++i) halves[i] = static_cast<HalfWord>(words[i] >> 32);
  return halves;
}

/// A power of X modulo 2N: what the modulus switch makes of a word.
using Degree = std::uint32_t;

using Seed = unsigned __int128;

/// The torus value of a word, in [-1/2, 1/2).
template <class AnyWord>
double to_turns(AnyWord word) {
  return std::ldexp(static_cast<double>(static_cast<Signed<AnyWord>>(word)), -kBitsOf<AnyWord>);
}

}  // namespace fhegpu
