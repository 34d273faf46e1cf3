#pragma once

// Writes a ClientKey for TFHE-rs to load. Its JavaScript interface cannot ask for a multi-bit set,
// KeySwitch32 or a companion, but it makes the server key of any client key that it is given. The
// tests then also know every secret key.

#include <array>

#include "app/model/keys.hpp"
#include "tests/tfhe_rs/made_up_files.hpp"

namespace fhegpu::test {

/// Writes the client key of `keys` for TFHE-rs 1.`minor`, which must have all that their set has.
/// Most types are in the oldest version that can hold their values, since TFHE-rs upgrades those.
class GivenKey {
 public:
  /// From 1.6 on, `rand_secret` becomes the secret of the key of rand.
  GivenKey(const KeyMaterial& keys, int minor, const std::vector<Word>& rand_secret)
      : keys_(keys), set_(keys.parameters()), minor_(minor) {
    constexpr std::array kVersions{3, 4, 4, 5, 6, 6, 8, 8};
    // TFHE-rs does not upgrade a KeySwitch32 key of 1.2, so that needs the layout of 1.3.
    const bool has_pattern = set_.keyswitch32_bits && minor >= 3;
    out_.tags(1, kVersions.at(minor), 0, has_pattern);
    if (has_pattern) out_.tags(0, 1, 0);
    glwe_key<Word>(keys.secrets().large, set_.polynomial_size);
    has_pattern ? bits<HalfWord>(keys.secrets().small) : bits<Word>(keys.secrets().small);
    if (!has_pattern) out_.tags(0, 0, set_.keyswitch32_bits ? 3 : 0);
    parameters();
    // The keys that the library passes over must be there too, in each of their forms.
    const bool has_public_key = !set_.keyswitch32_bits && set_.key_choice == KeyChoice::kLarge;
    if (present(has_public_key)) compact_private_key();
    if (present(set_.companions.packing)) compression();
    if (minor >= 1 && present(set_.companions.squashing)) squashing();
    if (minor >= 3 && present(set_.companions.squashed_packing)) squashed_compression();
    if (minor >= 4 && present(has_public_key)) {
      const bool is_derived = minor >= 6 && set_.multi_bit();
      if (minor >= 6) out_.tags(0, is_derived);
      if (!is_derived) out_.tags(0).sizes(12, 2).tags(0, 0);
    }
    if (minor >= 6) {
      out_.flag(true).tags(0, 0, 0, set_.keyswitch32_bits.has_value());
      set_.keyswitch32_bits ? bits<HalfWord>(rand_secret) : bits<Word>(rand_secret);
    }
    out_.tags(0).text(kTag);
  }

  static constexpr const char* kTag = "a user's tag";

  [[nodiscard]] const std::string& file() const { return out_.bytes; }

 private:
  template <class Value>
  bool present(const Value& value) {
    out_.flag(static_cast<bool>(value));
    return static_cast<bool>(value);
  }

  template <class Stored>
  void bits(const std::vector<Word>& secret) {
    out_.tags(0).number(Word{secret.size()});
    for (const Word bit : secret) out_.number(static_cast<Stored>(bit));
  }

  template <class Stored>
  void glwe_key(const std::vector<Word>& secret, size_t polynomial_size) {
    bits<Stored>(secret);
    out_.sizes(polynomial_size);
  }

  void noise(const NoiseDistribution& distribution) {
    if (const auto* uniform = std::get_if<TUniform>(&distribution)) {
      out_.tags(0, 1, 0, uniform->bound_log2);
    } else {
      out_.tags(0, 0, 0).number(std::get<Gaussian>(distribution).deviation).number(0.0);
    }
  }

  /// Writes an Option of the drift parameters, or from 1.3 on a ModulusSwitchType.
  void modulus_switch(ModulusSwitch rule, const Drift& drift) {
    if (minor_ >= 3) out_.tags(0, rule == ModulusSwitch::kCentered ? 2 : drift.zeros > 0);
    if (minor_ < 3) present(drift);
    if (!drift) return;
    out_.tags(0).sizes(drift.zeros);
    for (const double value : {drift.bound, drift.sigma_factor, drift.input_variance})
      out_.tags(0).number(value);
  }

  void parameters() {
    if (set_.keyswitch32_bits) {
      out_.tags(minor_ >= 3);
    } else {
      out_.tags(0, set_.multi_bit(), set_.multi_bit() ? 0 : minor_ >= 3 ? 2 : 1);
    }
    out_.sizes(set_.lwe_dimension, set_.glwe_dimension, set_.polynomial_size);
    noise(set_.lwe_noise);
    noise(set_.glwe_noise);
    out_.sizes(set_.pbs.base_log, set_.pbs.levels, set_.keyswitch.base_log, set_.keyswitch.levels,
               set_.message_modulus, set_.carry_modulus, set_.max_noise_level);
    out_.number(set_.log2_p_fail.value_or(0));
    if (set_.keyswitch32_bits) out_.modulus(32, *set_.keyswitch32_bits);
    out_.modulus(64);
    if (!set_.keyswitch32_bits) out_.tags(0, set_.key_choice == KeyChoice::kSmall);
    if (set_.multi_bit()) {
      out_.sizes(set_.grouping_factor).flag(set_.deterministic_execution);
    } else {
      modulus_switch(set_.modulus_switch, set_.companions.drift);
    }
  }

  void compact_private_key() {
    constexpr size_t kDimension = 16;
    out_.tags(0, 0);
    bits<Word>(std::vector<Word>(kDimension, 1));
    out_.tags(1).sizes(kDimension);
    noise(TUniform{17});
    out_.sizes(set_.message_modulus, set_.carry_modulus).modulus(64).tags(0, 0, 0, 0);
    out_.tags(0).sizes(4, 4).tags(0, 1);
  }

  void packing_shape(const Packing& packing) {
    out_.sizes(packing.decomposition.levels, packing.decomposition.base_log,
               packing.polynomial_size, packing.glwe_dimension, packing.lwes_per_glwe);
  }

  void compression() {
    const Packing& packing = set_.companions.packing;
    const auto& [pbs, grouping_factor] = set_.companions.decompression;
    out_.tags(0, 0);
    glwe_key<Word>(keys_.companions().packing->secrets().small, packing.polynomial_size);
    grouping_factor > 1 ? out_.tags(1, 1, 0) : out_.tags(0);
    out_.sizes(pbs.levels, pbs.base_log);
    packing_shape(packing);
    out_.sizes(packing.storage_bits);
    noise(packing.noise);
    if (grouping_factor > 1) out_.sizes(grouping_factor);
  }

  void squashing() {
    const Squashing& values = set_.companions.squashing;
    const bool multi_bit = values.grouping_factor > 1;
    out_.tags(0, 0);
    glwe_key<Torus128>(keys_.companions().squashing->secrets().large, values.polynomial_size);
    multi_bit ? out_.tags(2, 1, 0) : out_.tags(minor_ >= 3);
    out_.sizes(values.glwe_dimension, values.polynomial_size);
    noise(values.noise);
    out_.sizes(values.pbs.base_log, values.pbs.levels);
    if (multi_bit) out_.sizes(values.grouping_factor);
    if (!multi_bit) modulus_switch(values.modulus_switch, values.drift);
    out_.sizes(set_.message_modulus, set_.carry_modulus).modulus(128);
    if (multi_bit) out_.flag(values.deterministic_execution);
  }

  void squashed_compression() {
    const Packing& packing = set_.companions.squashed_packing;
    out_.tags(0, 0);
    glwe_key<Torus128>(keys_.companions().squashed_packing->secrets().small,
                       packing.polynomial_size);
    out_.tags(0);
    packing_shape(packing);
    noise(packing.noise);
    out_.sizes(set_.message_modulus, set_.carry_modulus).modulus(128);
  }

  const KeyMaterial& keys_;
  const Parameters& set_;
  int minor_;
  Bincode out_{"ClientKey"};
};

}  // namespace fhegpu::test
