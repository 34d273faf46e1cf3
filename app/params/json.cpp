#include "app/params/json.hpp"

#include <nlohmann/json.hpp>

#include "app/params/modulus_switch.hpp"

namespace fhegpu::io {
namespace {

using Json = nlohmann::ordered_json;

Json noise_json(const NoiseDistribution& noise) {
  if (const auto* gaussian = std::get_if<Gaussian>(&noise)) {
    return {{"Gaussian", {{"std", gaussian->deviation}, {"mean", 0.0}}}};
  }
  const int bound_log2 = std::get<TUniform>(noise).bound_log2;
  return {{"TUniform", {{"bound_log2", bound_log2}, {"_phantom", nullptr}}}};
}

/// TFHE-rs writes 0 for a modulus that fills the word.
Json modulus_json(int bits, int word_bits) {
  return {{"modulus", bits == word_bits ? 0 : Word{1} << bits}, {"scalar_bits", word_bits}};
}

}  // namespace

Json to_json(const Parameters& set) {
  Json json = {
      {"lwe_dimension", set.lwe_dimension},
      {"glwe_dimension", set.glwe_dimension},
      {"polynomial_size", set.polynomial_size},
      {"lwe_noise_distribution", noise_json(set.lwe_noise)},
      {"glwe_noise_distribution", noise_json(set.glwe_noise)},
      {"pbs_base_log", set.pbs.base_log},
      {"pbs_level", set.pbs.levels},
      {"ks_base_log", set.keyswitch.base_log},
      {"ks_level", set.keyswitch.levels},
  };
  if (!set.boolean) {
    json["message_modulus"] = set.message_modulus;
    json["carry_modulus"] = set.carry_modulus;
    json["max_noise_level"] = set.max_noise_level;
  }
  if (set.log2_p_fail) json["log2_p_fail"] = *set.log2_p_fail;
  if (set.keyswitch32_bits) {
    json["post_keyswitch_ciphertext_modulus"] = modulus_json(*set.keyswitch32_bits, 32);
  }
  json["ciphertext_modulus"] = modulus_json(set.torus_bits, set.torus_bits);
  if (!set.keyswitch32_bits) {
    json["encryption_key_choice"] = set.key_choice == KeyChoice::kBig ? "Big" : "Small";
  }
  if (set.multi_bit()) {
    json["grouping_factor"] = set.grouping_factor;
    json["deterministic_execution"] = set.deterministic_execution;
  } else if (const Drift& drift = set.companions.drift) {
    json[kModulusSwitchField][kDriftTag] = {{"modulus_switch_zeros_count", drift.zeros},
                                            {"ms_bound", drift.bound},
                                            {"ms_r_sigma_factor", drift.sigma_factor},
                                            {"ms_input_variance", drift.input_variance}};
  } else if (!set.boolean || set.modulus_switch == ModulusSwitch::kCentered) {
    json[kModulusSwitchField] =
        set.modulus_switch == ModulusSwitch::kCentered ? "CenteredMeanNoiseReduction" : "Standard";
  }
  return json;
}

}  // namespace fhegpu::io
