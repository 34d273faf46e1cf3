#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace fhegpu {

using std::size_t;

/// An integer modulo 2^64, which stands for the torus value word / 2^64.
using Word = std::uint64_t;
inline constexpr int kWordBits = 64;

/// A power of X modulo 2N: what the modulus switch makes of a word.
using Degree = std::uint32_t;

using Seed = unsigned __int128;

/// The torus value of a word, in [-1/2, 1/2).
inline double to_turns(Word word) {
  return std::ldexp(static_cast<double>(static_cast<std::int64_t>(word)), -kWordBits);
}

}  // namespace fhegpu
