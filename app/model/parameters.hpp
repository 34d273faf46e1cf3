#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "app/model/words.hpp"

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

struct Decomposition {
  int base_log = 0;
  int levels = 0;

  [[nodiscard]] int bits() const { return base_log * levels; }
  bool operator==(const Decomposition&) const = default;
};

/// The key that ciphertexts are under between operations.
enum class KeyChoice : std::uint8_t { kBig, kSmall };

enum class ModulusSwitch : std::uint8_t { kStandard, kCentered };

/// The order in which a multi-bit rotation takes its groups. All decrypt alike, with other words.
enum class GroupOrder : std::uint8_t { kForward, kBackward, kOther };

/// A TFHE parameter set with ciphertext modulus 2^64.
struct Parameters {
  std::string name;
  size_t lwe_dimension = 0;    ///< n
  size_t glwe_dimension = 0;   ///< k
  size_t polynomial_size = 0;  ///< N
  NoiseDistribution lwe_noise;
  NoiseDistribution glwe_noise;
  Decomposition pbs;
  Decomposition keyswitch;
  Word message_modulus = 0;
  Word carry_modulus = 0;
  Word max_noise_level = 0;
  std::optional<double> log2_p_fail;  ///< As declared, not as predicted.
  KeyChoice key_choice = KeyChoice::kBig;
  ModulusSwitch modulus_switch = ModulusSwitch::kStandard;  ///< Always standard if multi-bit.
  size_t grouping_factor = 1;                               ///< g; 1 is the classic bootstrap.
  bool deterministic_execution = false;  ///< Carried for TFHE-rs; fhegpu is always deterministic.
  std::optional<int> keyswitch32_bits;   ///< log2 of a KeySwitch32 set's output modulus.

  bool operator==(const Parameters&) const = default;

  [[nodiscard]] bool multi_bit() const { return grouping_factor > 1; }
  [[nodiscard]] size_t large_dimension() const { return glwe_dimension * polynomial_size; }
  [[nodiscard]] size_t glwe_size() const { return glwe_dimension + 1; }
  [[nodiscard]] size_t glwe_words() const { return glwe_size() * polynomial_size; }

  /// log2(2N), the width of a switched word.
  [[nodiscard]] int degree_bits() const { return std::countr_zero(2 * polynomial_size); }
  /// log2 of the modulus of ciphertexts under the small key.
  [[nodiscard]] int small_modulus_bits() const { return keyswitch32_bits.value_or(kWordBits); }

  [[nodiscard]] Word plaintext_modulus() const { return message_modulus * carry_modulus; }
  /// The distance between plaintexts, with one bit of padding.
  [[nodiscard]] Word delta() const { return (Word{1} << 63) / plaintext_modulus(); }

  /// External products in one blind rotation.
  [[nodiscard]] size_t steps() const { return lwe_dimension / grouping_factor; }
  [[nodiscard]] size_t ggsws_per_step() const {
    return multi_bit() ? size_t{1} << grouping_factor : 1;
  }
  [[nodiscard]] size_t ggsw_count() const { return steps() * ggsws_per_step(); }
  /// GLWE ciphertexts in one GGSW.
  [[nodiscard]] size_t ggsw_rows() const { return glwe_size() * pbs.levels; }
  [[nodiscard]] size_t ggsw_words() const { return ggsw_rows() * glwe_words(); }
  [[nodiscard]] size_t keyswitch_rows() const { return large_dimension() * keyswitch.levels; }

  [[nodiscard]] size_t bootstrap_key_bytes() const {
    return ggsw_count() * ggsw_words() * sizeof(Word);
  }
  [[nodiscard]] size_t keyswitch_key_bytes() const {
    return keyswitch_rows() * (lwe_dimension + 1) * (keyswitch32_bits ? 4 : sizeof(Word));
  }
};

}  // namespace fhegpu
