#pragma once

// The kinds of values that parameter sets are made of.

#include <cstdint>
#include <variant>

namespace fhegpu {

struct Gaussian {
  double deviation = 0;  ///< On the torus.
  bool operator==(const Gaussian&) const = default;
};

struct TUniform {
  int bound_log2 = 0;  ///< In units of the ciphertext's modulus.
  bool operator==(const TUniform&) const = default;
};

using NoiseDistribution = std::variant<Gaussian, TUniform>;

/// How a word is cut into digits of base B. docs/arithmetic.md defines each rule.
enum class Digits : std::uint8_t {
  kBalanced,   ///< TFHE-rs's, from -B/2 to B/2.
  kTruncated,  ///< From -B/2 to B/2 - 1, of the word rounded down.
  kRoundedUp,  ///< The same of the nearest multiple, with ties upward.
  kUnsigned,   ///< From 0 to B - 1, of that multiple.
};

struct Decomposition {
  int base_log = 0;
  int levels = 0;
  Digits digits = Digits::kBalanced;

  [[nodiscard]] int bits() const { return base_log * levels; }
  bool operator==(const Decomposition&) const = default;
};

/// The key that ciphertexts are under between operations.
enum class KeyChoice : std::uint8_t { kBig, kSmall };

/// A parameter file has one of the first two. The others are conventions.
enum class ModulusSwitch : std::uint8_t {
  kStandard,
  kCentered,
  kTruncated,
  kCompensated,  ///< Adds half of the mask's roundings to the body, as kCentered does, but no
                 ///< offset.
};

/// The operations that a circuit uses if the implementation has them, and otherwise does without.
struct Shortcuts {
  bool many_lut = true;
  bool rand = true;

  bool operator==(const Shortcuts&) const = default;
};

/// The order in which a multi-bit rotation takes its groups. All decrypt alike, with other words.
enum class GroupOrder : std::uint8_t { kForward, kBackward, kOther };

}  // namespace fhegpu
