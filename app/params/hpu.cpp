#include "app/params/hpu.hpp"

#include <fmt/format.h>

#include "app/params/values.hpp"

namespace fhegpu::io {
namespace {

NoiseDistribution read_noise(const Field& field, int modulus_bits) {
  if (!field.is_object() || field.children().size() != 1) {
    field.expected("{TUniformBound = B} or {GaussianStdDev = S}");
  }
  field.allow_only({"TUniformBound", "GaussianStdDev"});
  const Field value = field.children().front();
  if (value.key() == "TUniformBound") return read_t_uniform_bound(value, modulus_bits);
  return read_deviation(value);
}

void read_plaintext_widths(const Field& values, Parameters& set) {
  constexpr std::string_view kRule =
      "2^(message_width + carry_width) is at most half the polynomial_size";
  const Word most = set.degree_bits() - 2;
  const Word message_bits = values["message_width"].whole_number(1, most, kRule);
  const Word carry_bits = values["carry_width"].whole_number(0, most - message_bits, kRule);
  set_plaintext_moduli(set, Word{1} << message_bits, Word{1} << carry_bits);
}

}  // namespace

bool is_hpu_configuration(const Field& object) {
  const auto values = object.find("pbs_params");
  return values && values->is_object() && !values->find("ciphertext_modulus");
}

Parameters read_hpu_configuration(const Field& object, std::vector<std::string>& warnings) {
  const Field values = object["pbs_params"];
  values.allow_only({"lwe_dimension", "glwe_dimension", "polynomial_size", "lwe_noise_distribution",
                     "glwe_noise_distribution", "pbs_base_log", "pbs_level", "ks_base_log",
                     "ks_level", "message_width", "carry_width", "ciphertext_width",
                     "opportunistic", "log2_p_fail", "modulus_switch_type"});
  Parameters set;
  set.torus_bits = static_cast<int>(values["ciphertext_width"].whole_number(kWordBits, kWordBits));
  constexpr int kLeastBits = 10;  // The first modulus above 2N, for the smallest N.
  set.keyswitch32_bits =
      static_cast<int>(object["ks_params"]["width"].whole_number(kLeastBits, 32));
  read_shape(values, set);
  set.lwe_noise = read_noise(values["lwe_noise_distribution"], set.small_modulus_bits());
  set.glwe_noise = read_noise(values["glwe_noise_distribution"], set.torus_bits);
  read_plaintext_widths(values, set);
  if (const auto field = values.find("log2_p_fail")) set.log2_p_fail = read_log2_p_fail(*field);

  const std::optional<Field> kind = values.find("modulus_switch_type");
  if (!kind) {
    warnings.push_back(fmt::format("{}: assuming the standard modulus switch", values.place()));
  } else if (kind->is("CenteredMeanNoiseReduction")) {
    set.modulus_switch = ModulusSwitch::kCentered;
  } else if (!kind->is("Standard")) {
    kind->expected(R"("Standard" or "CenteredMeanNoiseReduction")");
  }
  return set;
}

}  // namespace fhegpu::io
