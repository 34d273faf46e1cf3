#include "app/params/struct.hpp"

#include <bit>

#include <fmt/format.h>

#include "app/params/values.hpp"

namespace fhegpu::io {
namespace {

int read_keyswitch32_bits(const Field& modulus) {
  constexpr int kBits = 32;
  constexpr Word kLeast = 1024;  // The first power of two above 2N, for the smallest N.
  modulus.allow_only({"modulus", "scalar_bits"});
  if (modulus["scalar_bits"].as_whole_number() != Word{kBits}) {
    modulus["scalar_bits"].expected("32");
  }
  if (modulus["modulus"].as_whole_number() == 0U) return kBits;
  return std::countr_zero(
      modulus["modulus"].power_of_two(kLeast, Word{1} << kBits, "or 0 for 2^32"));
}

void read_multi_bit(const Field& object, Parameters& set) {
  const auto deterministic = object.find("deterministic_execution");
  if (!deterministic && !object.find("grouping_factor")) return;
  set.grouping_factor = object["grouping_factor"].whole_number(
      kMinGroupingFactor, kMaxGroupingFactor,
      "a classic set has neither grouping_factor nor deterministic_execution");
  set.deterministic_execution = deterministic && deterministic->boolean();
  if (set.keyswitch32_bits) {
    object["grouping_factor"].fail(
        "a KeySwitch32 set has the classic bootstrap; remove this field or "
        "post_keyswitch_ciphertext_modulus");
  }
}

KeyChoice read_key_choice(const Field& object, const Parameters& set) {
  const Field choice = object["encryption_key_choice"];
  if (choice.is("Big")) return KeyChoice::kBig;
  if (set.keyswitch32_bits) {
    if (object.find(choice.key())) choice.expected(R"("Big")", "a KeySwitch32 set has no other");
    return KeyChoice::kBig;
  }
  if (!choice.is("Small")) choice.expected(R"("Big" or "Small")");
  return KeyChoice::kSmall;
}

ModulusSwitch read_modulus_switch(const Field& field, const Parameters& set,
                                  std::vector<std::string>& warnings) {
  if (field.is("Standard")) return ModulusSwitch::kStandard;
  if (set.multi_bit()) field.expected(R"("Standard")", "a multi-bit set has no other");
  if (field.is("CenteredMeanNoiseReduction")) return ModulusSwitch::kCentered;

  constexpr std::string_view kDrift = "DriftTechniqueNoiseReduction";
  if (!field.is_object() || field.children().empty()) {
    field.expected(
        fmt::format(R"("Standard", "CenteredMeanNoiseReduction" or {{"{}": {{...}}}})", kDrift));
  }
  // TFHE-rs 1.0 to 1.2 wrote the drift parameters without a tag.
  const bool tagged = field.children().front().is_object();
  if (tagged) field.allow_only({kDrift});
  (tagged ? field[kDrift] : field)
      .allow_only(
          {"modulus_switch_zeros_count", "ms_bound", "ms_r_sigma_factor", "ms_input_variance"});
  warnings.push_back(fmt::format(
      "{}: the drift modulus switch is not implemented; running with the standard one, which "
      "fails more often than the set declares",
      field.place()));
  return ModulusSwitch::kStandard;
}

double read_log2_p_fail(const Field& field) {
  const auto value = field.as_number();
  if (!value || *value > 0) field.expected("a number of at most 0", "log2 of a probability");
  return *value;
}

}  // namespace

const Names& struct_fields() {
  static const Names kFields = value_fields_and(
      {"max_noise_level", "log2_p_fail", "ciphertext_modulus", "encryption_key_choice",
       "modulus_switch_noise_reduction_params", "grouping_factor", "deterministic_execution",
       "post_keyswitch_ciphertext_modulus"});
  return kFields;
}

Parameters read_struct(const Field& object, std::vector<std::string>& warnings) {
  object.allow_only(struct_fields());
  Parameters set;
  if (const auto modulus = object.find("post_keyswitch_ciphertext_modulus")) {
    set.keyswitch32_bits = read_keyswitch32_bits(*modulus);
  }
  read_multi_bit(object, set);
  read_values(object, set);
  require_native_modulus(object["ciphertext_modulus"]);
  set.key_choice = read_key_choice(object, set);
  if (const auto field = object.find("max_noise_level")) {
    set.max_noise_level = field->whole_number(1, Word{1} << 32);
  }
  if (const auto field = object.find("log2_p_fail")) set.log2_p_fail = read_log2_p_fail(*field);
  if (const auto field = object.find("modulus_switch_noise_reduction_params")) {
    set.modulus_switch = read_modulus_switch(*field, set, warnings);
  }
  return set;
}

}  // namespace fhegpu::io
