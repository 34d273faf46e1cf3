#pragma once

// A TFHE parameter set as the executable describes it, and the sizes that follow from it.
// Parameters, at the end, is the set itself. Before it come the kinds of values that it is made of,
// and its companions: the further parameters for the drift technique, compression and squashing,
// which docs/reference/companions.md defines. Drift, Packing and Squashing convert to false if the
// set lacks that companion.
//
// "In turns" means as a fraction of the torus, and a "unit" is 1 in the integers of a modulus.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "app/model/words.hpp"

namespace fhegpu {

/// Encryption noise that is normally distributed, and then rounded to the ciphertext's modulus.
struct Gaussian {
  double deviation = 0;  ///< The standard deviation, in turns.
  bool operator==(const Gaussian&) const = default;
};

/// Encryption noise that is uniform over the integers from -2^bound_log2 to 2^bound_log2, except
/// that the two ends are half as likely as the rest.
struct TUniform {
  int bound_log2 = 0;  ///< log2 of the bound, in units of the ciphertext's modulus.
  bool operator==(const TUniform&) const = default;
};

using NoiseDistribution = std::variant<Gaussian, TUniform>;

/// The rule by which a gadget decomposition cuts a word into digits of base b.
/// docs/reference/arithmetic.md defines each.
enum class Digits : std::uint8_t {
  kBalanced,   ///< TFHE-rs's digits, from -b/2 to b/2.
  kTruncated,  ///< Digits from -b/2 to b/2 - 1, of the word rounded down.
  kRoundedUp,  ///< Digits from -b/2 to b/2 - 1, of the word rounded with ties upward.
  kUnsigned,   ///< Digits from 0 to b - 1, of the word rounded with ties upward.
};

/// A gadget decomposition: a word is rounded to its top bits(), which are cut into `levels` digits
/// of `base_log` bits each. Multiplying a key by small digits, and not by whole words, keeps its
/// noise small.
struct Decomposition {
  int base_log = 0;
  int levels = 0;
  // No parameter file states the next two members. They come from Conventions::applied_to().
  Digits digits = Digits::kBalanced;
  /// Whether the key has a row for each magnitude of a digit, so that no row is multiplied. Only a
  /// keyswitch key has this form.
  bool row_per_digit = false;

  [[nodiscard]] int bits() const { return base_log * levels; }
  bool operator==(const Decomposition&) const = default;
};

/// The key that ciphertexts are under between operations.
enum class KeyChoice : std::uint8_t { kLarge, kSmall };

/// The rule by which the modulus switch rounds a ciphertext's words to multiples of 1 / 2N. A
/// parameter file has one of the first two, and the others are conventions.
enum class ModulusSwitch : std::uint8_t {
  kStandard,       ///< Rounding to the nearest.
  kCentered,       ///< Rounding after the body gains half of the mask's roundings, less 1 / 4N.
  kTruncated,      ///< Rounding down.
  kCompensated,    ///< Rounding after the body gains half of the mask's roundings.
  kBodyTruncated,  ///< Rounding of the mask to the nearest, and of the body down.
};

/// The order in which a multi-bit blind rotation takes its groups of key bits. Every order decrypts
/// alike, but gives other words.
enum class GroupOrder : std::uint8_t { kForward, kBackward, kOther };

/// The parameters of the drift technique, which adds an encryption of zero to a ciphertext whose
/// standard modulus switch could err by too much. It accepts a ciphertext if the error's mean over
/// all keys, in magnitude, plus `sigma_factor` standard deviations is at most `bound`.
struct Drift {
  size_t zeros = 0;  ///< The number of encryptions of zero in the key.
  double bound = 0;  ///< The largest accepted error, in units of the small modulus.
  double sigma_factor = 0;
  double input_variance = 0;  ///< The variance that an input is taken to have, in turns squared.

  explicit operator bool() const { return zeros > 0; }
  bool operator==(const Drift&) const = default;
};

/// The parameters of a packing keyswitch, which turns several LWEs into the coefficients of one
/// GLWE, and of how that GLWE is stored.
struct Packing {
  size_t glwe_dimension = 0;
  size_t polynomial_size = 0;
  NoiseDistribution noise{};
  Decomposition decomposition{};
  size_t lwes_per_glwe = 0;
  /// The top bits of each coefficient that are stored. Squashed ciphertexts keep all 128.
  int storage_bits = 0;
  /// A convention: mask words are decomposed as in a keyswitch, and are not rounded beforehand.
  bool keeps_ties = false;

  explicit operator bool() const { return polynomial_size > 0; }
  bool operator==(const Packing&) const = default;

  [[nodiscard]] size_t mask_words() const { return glwe_dimension * polynomial_size; }
  [[nodiscard]] size_t glwe_words() const { return mask_words() + polynomial_size; }
  [[nodiscard]] int torus_bits() const {
    return storage_bits == kTorus128Bits ? kTorus128Bits : kWordBits;
  }
  /// Returns the size of the packing key for input LWEs of `input_dimension` mask words.
  [[nodiscard]] size_t key_bytes(size_t input_dimension) const {
    return input_dimension * decomposition.levels * glwe_words() * torus_bits() / 8;
  }

  [[nodiscard]] size_t glwes_for(size_t lwes) const {
    return (lwes + lwes_per_glwe - 1) / lwes_per_glwe;
  }
  /// Returns the Words in which a GLWE of `lwes` LWEs is stored: its mask, and a body coefficient
  /// for each LWE, as one string of bits.
  [[nodiscard]] size_t stored_words(size_t lwes) const {
    return lwes == 0 ? 0 : ((mask_words() + lwes) * storage_bits + kWordBits - 1) / kWordBits;
  }
  /// Returns the Words of a packed list of `lwes` LWEs. Only its last GLWE may be part full.
  [[nodiscard]] size_t list_words(size_t lwes) const {
    return lwes / lwes_per_glwe * stored_words(lwes_per_glwe) + stored_words(lwes % lwes_per_glwe);
  }
};

/// The parameters of the bootstrap that turns a packed value into a ciphertext of the set again.
struct Decompression {
  Decomposition pbs{};
  size_t grouping_factor = 1;

  bool operator==(const Decompression&) const = default;
};

/// The parameters of a squash: the bootstrap to the 128-bit torus, which leaves so little noise
/// that several parties can decrypt its output together.
struct Squashing {
  size_t glwe_dimension = 0;
  size_t polynomial_size = 0;
  NoiseDistribution noise{};
  Decomposition pbs{};
  size_t grouping_factor = 1;
  ModulusSwitch modulus_switch = ModulusSwitch::kStandard;
  Drift drift{};
  bool deterministic_execution = false;  ///< A field of TFHE-rs's that fhegpu only carries.

  explicit operator bool() const { return polynomial_size > 0; }
  bool operator==(const Squashing&) const = default;
};

/// The parameters that a set brings for the operations around its bootstrap.
struct Companions {
  Drift drift{};
  Packing packing{};
  Decompression decompression{};  ///< Present whenever `packing` is.
  Squashing squashing{};
  Packing squashed_packing{};

  // Each of these says why a file's companion could not be read. That becomes an error only once
  // the user names the companion's operation.
  std::string compression_error{};
  std::string squashing_error{};
  std::string squashed_packing_error{};

  /// The errors are not compared. They name a file, and a companion that could not be read counts
  /// as one that the set lacks.
  bool operator==(const Companions& other) const {
    return drift == other.drift && packing == other.packing &&
           decompression == other.decompression && squashing == other.squashing &&
           squashed_packing == other.squashed_packing;
  }
};

/// What a plugin declares about its inputs, its keys and its arithmetic. These decide what it is
/// given and how strictly it is judged. Each is a member of fhegpu_plugin, which
/// docs/reference/plugins.md explains, and the defaults describe TFHE-rs.
struct Declarations {
  bool plain_tables = false;     ///< Whether the mask of every table must be zero.
  bool constant_tables = false;  ///< Whether, besides, its body must repeat one value.
  bool gate_tables = false;      ///< Whether, besides, that value must be 1/8.
  /// Whether a classic step multiplies by X^a - 1 after its external product, and not before.
  bool monomial_after_product = false;
  int precision_bits = 0;  ///< The significant bits of the key or the arithmetic; 0 for a double's.
  double noise_factor = 1;  ///< The variance of the outputs over the model's.
  int small_lwe_bits = 0;   ///< The width of a small LWE's integers; 0 if the set decides it.
  bool ternary_small_key = false;
  bool ternary_large_key = false;
  size_t small_key_block = 1;  ///< Each block of this many bits of the small key has at most one 1.
  bool shared_secret = false;  ///< Whether the large key begins with the small key.

  bool operator==(const Declarations&) const = default;
};

/// A TFHE parameter set, under the conventions of the implementation at hand.
struct Parameters {
  std::string name;
  size_t lwe_dimension = 0;      ///< n, the bits of the small secret key.
  size_t glwe_dimension = 0;     ///< k, the mask polynomials of a GLWE.
  size_t polynomial_size = 0;    ///< N, the coefficients of a polynomial.
  NoiseDistribution lwe_noise;   ///< The noise of encryptions under the small key.
  NoiseDistribution glwe_noise;  ///< The noise of encryptions under the large key.
  Decomposition pbs;             ///< The gadget of the programmable bootstrap (PBS).
  Decomposition keyswitch;
  Word message_modulus = 0;
  Word carry_modulus = 0;
  Word max_noise_level = 0;  ///< See largest_norm().
  /// log2 of the failure probability that the set declares, which need not be the predicted one.
  std::optional<double> log2_p_fail;
  KeyChoice key_choice = KeyChoice::kLarge;
  ModulusSwitch modulus_switch = ModulusSwitch::kStandard;  ///< Always standard if multi-bit.
  size_t grouping_factor = 1;                               ///< g; 1 is the classic bootstrap.
  bool deterministic_execution = false;  ///< Carried for TFHE-rs; fhegpu is always deterministic.
  std::optional<int> keyswitch32_bits;   ///< log2 of a KeySwitch32 set's output modulus.
  int torus_bits = kWordBits;            ///< 64 or 32, or 128 for a squashing_set().
  /// Whether the set is for gates. Its message and carry moduli are then 2 and 2, so that true and
  /// false are the plaintexts 1 and -1.
  bool boolean = false;
  Companions companions{};
  Declarations declared{};  ///< No parameter file states these; see Conventions::applied_to().

  bool operator==(const Parameters&) const = default;

  [[nodiscard]] bool multi_bit() const { return grouping_factor > 1; }
  /// Returns whether a step multiplies its external product by X^a - 1. A multi-bit step has no
  /// such factor, whatever is declared.
  [[nodiscard]] bool rotates_after_product() const {
    return declared.monomial_after_product && !multi_bit();
  }
  [[nodiscard]] size_t large_dimension() const { return glwe_dimension * polynomial_size; }
  [[nodiscard]] size_t glwe_size() const { return glwe_dimension + 1; }
  [[nodiscard]] size_t glwe_words() const { return glwe_size() * polynomial_size; }

  /// Returns log2(2N), the bits of a word after the modulus switch.
  [[nodiscard]] int degree_bits() const { return std::countr_zero(2 * polynomial_size); }
  /// Returns log2 of the modulus of ciphertexts under the small key.
  [[nodiscard]] int small_modulus_bits() const {
    return keyswitch32_bits.value_or(std::min(torus_bits, kWordBits));
  }
  /// Returns the bits of the integers in which an implementation holds a small LWE.
  [[nodiscard]] int small_word_bits() const {
    if (declared.small_lwe_bits != 0) return declared.small_lwe_bits;
    return small_modulus_bits() <= 32 ? 32 : kWordBits;
  }
  /// Returns whether the modulus switch adds half of the mask's roundings to the body.
  [[nodiscard]] bool switch_corrects_body() const {
    return modulus_switch == ModulusSwitch::kCentered ||
           modulus_switch == ModulusSwitch::kCompensated;
  }
  [[nodiscard]] int modulus_bits(KeyChoice key) const {
    return key == KeyChoice::kLarge ? torus_bits : small_modulus_bits();
  }
  /// Returns the bytes in which an implementation stores a word of the set's torus.
  [[nodiscard]] size_t word_bytes() const { return torus_bits / 8; }

  /// Returns the largest 2-norm that the factors in a sum of bootstrap outputs may have before the
  /// sum is bootstrapped again. For gates it is that of XOR's 2 (a + b).
  [[nodiscard]] double largest_norm() const {
    return boolean ? std::sqrt(8.0) : static_cast<double>(max_noise_level);
  }

  [[nodiscard]] Word plaintext_modulus() const { return message_modulus * carry_modulus; }
  /// Returns the distance between plaintexts. The top bit of a word is left free as padding,
  /// because a bootstrap negates its result on the upper half of the torus.
  [[nodiscard]] Word delta() const { return (Word{1} << 63) / plaintext_modulus(); }
  /// Returns the coefficients from one function to the next in a many-LUT's table of `functions`.
  [[nodiscard]] size_t function_stride(size_t functions) const {
    return plaintext_modulus() / functions * (polynomial_size / plaintext_modulus());
  }

  /// Returns the number of steps (CMUXes) of a blind rotation, each of which is one external
  /// product.
  [[nodiscard]] size_t steps() const { return lwe_dimension / grouping_factor; }
  [[nodiscard]] size_t ggsws_per_step() const {
    return multi_bit() ? size_t{1} << grouping_factor : 1;
  }
  [[nodiscard]] size_t ggsw_count() const { return steps() * ggsws_per_step(); }
  /// Returns the number of GLWE ciphertexts in one GGSW, (k + 1) l.
  [[nodiscard]] size_t ggsw_rows() const { return glwe_size() * pbs.levels; }
  [[nodiscard]] size_t ggsw_words() const { return ggsw_rows() * glwe_words(); }
  /// Returns the keyswitch key's rows for one digit: one, or one for each magnitude from 1 on.
  [[nodiscard]] size_t rows_per_digit() const {
    return keyswitch.row_per_digit ? (size_t{1} << keyswitch.base_log) - 1 : 1;
  }
  /// Returns the keyswitch key's rows for one bit of the large key.
  [[nodiscard]] size_t rows_per_key_bit() const { return keyswitch.levels * rows_per_digit(); }
  [[nodiscard]] size_t keyswitch_rows() const { return large_dimension() * rows_per_key_bit(); }

  [[nodiscard]] size_t bootstrap_key_bytes() const {
    return ggsw_count() * ggsw_words() * word_bytes();
  }
  [[nodiscard]] size_t keyswitch_key_bytes() const {
    return keyswitch_rows() * (lwe_dimension + 1) * (keyswitch32_bits ? 4 : word_bytes());
  }
};

/// Returns the set without its compression, its squashing and its squashed packing. The drift
/// technique stays, because it is part of the set's own bootstrap.
Parameters without_companions(Parameters set);

// The next two functions describe a companion's bootstrap as a set of its own, so that the code and
// the noise model of an ordinary bootstrap serve it too. Neither set has a keyswitch.

/// Returns the set of the bootstrap from the packing secret key, as its small key, to the large
/// key.
Parameters decompression_set(const Parameters& set);
/// Returns the set of the bootstrap from the small key to the squashing key, on the 128-bit torus.
Parameters squashing_set(const Parameters& set);

}  // namespace fhegpu
