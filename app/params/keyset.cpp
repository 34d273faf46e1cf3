#include "app/params/keyset.hpp"

#include <map>

#include <fmt/format.h>

#include "app/model/noise.hpp"
#include "app/params/values.hpp"

namespace fhegpu::io {
namespace {

constexpr std::string_view kBootstrapKeys = "lweBootstrapKeys";
/// Concrete compiles for one failure in 100,000 unless told otherwise.
constexpr double kLog2DefaultFailure = -16.6;

std::uint64_t id_in(const Field& key, std::string_view name) {
  return key[name].whole_number(0, UINT32_MAX);
}

void require_binary_key_on_the_torus(const Field& values) {
  if (const auto bits = values.find("integerPrecision"); bits && bits->as_whole_number() != 64U) {
    bits->expected("64");
  }
  if (const auto type = values.find("keyType"); type && !type->is("binary"))
    type->expected(R"("binary")");
  if (const auto modulus = values.find("modulus")) (*modulus)["modulus"].allow_only({"native"});
}

Gaussian read_variance(const Field& field) {
  const double variance = field.as_number().value_or(-1);
  if (variance < 0 || variance >= 1) field.expected("a variance of at least 0 and below 1");
  return {std::sqrt(variance)};
}

Parameters read_keys(const Field& bootstrap, const Field& keyswitch) {
  bootstrap.allow_only({"levelCount", "baseLog", "glweDimension", "polynomialSize", "variance",
                        "inputLweDimension", "integerPrecision", "modulus", "keyType"});
  keyswitch.allow_only({"levelCount", "baseLog", "variance", "inputLweDimension",
                        "outputLweDimension", "integerPrecision", "modulus", "keyType"});
  Parameters set;
  set.lwe_dimension = bootstrap["inputLweDimension"].whole_number(1, kMaxLweDimension);
  set.glwe_dimension = bootstrap["glweDimension"].whole_number(1, kMaxGlweDimension);
  set.polynomial_size =
      bootstrap["polynomialSize"].power_of_two(kMinPolynomialSize, kMaxPolynomialSize);
  if (keyswitch["outputLweDimension"].as_whole_number() != set.lwe_dimension) {
    keyswitch["outputLweDimension"].expected(fmt::to_string(set.lwe_dimension),
                                             "the inputLweDimension of its bootstrap key");
  }
  require_binary_key_on_the_torus(bootstrap);
  require_binary_key_on_the_torus(keyswitch);
  set.lwe_noise = read_variance(keyswitch["variance"]);
  set.glwe_noise = read_variance(bootstrap["variance"]);
  set.pbs = read_decomposition(bootstrap["baseLog"], bootstrap["levelCount"], kWordBits - 1);
  set.keyswitch = read_decomposition(keyswitch["baseLog"], keyswitch["levelCount"], kWordBits - 1);
  return set;
}

/// A keyset states no precision, so this takes the most that keeps to Concrete's failure
/// probability.
void assume_message_modulus(Parameters& set) {
  for (Word modulus = set.polynomial_size / 2; modulus >= 2; modulus /= 2) {
    set_plaintext_moduli(set, modulus, /*carry_modulus=*/1);
    if (log2_failure_probability(set) <= kLog2DefaultFailure) return;
  }
}

/// A program may switch to a small key from several large ones. The bootstrap's own is preferred.
class KeyswitchKeys {
 public:
  explicit KeyswitchKeys(const Field& list) {
    for (const Field& key : list.children()) {
      by_output_[id_in(key, "outputId")].emplace(id_in(key, "inputId"), key);
    }
  }

  [[nodiscard]] Field leading_to(const Field& bootstrap_key) const {
    const auto found = by_output_.find(id_in(bootstrap_key, "inputId"));
    if (found == by_output_.end())
      bootstrap_key["inputId"].fail("no keyswitch key has it as its outputId");
    const auto own = found->second.find(id_in(bootstrap_key, "outputId"));
    return (own != found->second.end() ? own : found->second.begin())->second;
  }

 private:
  /// By the secret key of the outputs, and then by that of the inputs.
  std::map<std::uint64_t, std::map<std::uint64_t, Field>> by_output_;
};

}  // namespace

std::optional<Field> find_keyset(const Field& object) {
  Field keyset = object.find("keyset").value_or(object);
  if (!keyset.is_object() || !keyset.find(kBootstrapKeys)) return {};
  return keyset;
}

std::vector<Parameters> read_keyset(const Field& keyset, const std::string& name,
                                    std::vector<std::string>& warnings) {
  const std::vector<Field> bootstrap_keys = keyset[kBootstrapKeys].children();
  if (bootstrap_keys.empty()) keyset[kBootstrapKeys].fail("the program has no bootstrap key");
  const KeyswitchKeys keyswitch_keys(keyset["lweKeyswitchKeys"]);
  if (const auto secrets = keyset.find("lweSecretKeys")) {
    for (const Field& key : secrets->children()) require_binary_key_on_the_torus(key["params"]);
  }
  if (const auto packing = keyset.find("packingKeyswitchKeys");
      packing && !packing->children().empty()) {
    warnings.push_back(packing->place() + ": these keys are not read");
  }

  std::vector<Parameters> sets;
  for (const Field& key : bootstrap_keys) {
    const Field keyswitch = keyswitch_keys.leading_to(key)["params"];
    Parameters& set = sets.emplace_back(read_keys(key["params"], keyswitch));
    set.name = bootstrap_keys.size() == 1 ? name : fmt::format("{}-{}", name, id_in(key, "id"));
    assume_message_modulus(set);
    const bool from_own_key =
        keyswitch["inputLweDimension"].as_whole_number() == set.large_dimension();
    warnings.push_back(
        fmt::format("{}: a keyset states no encoding; assuming message modulus {} with no carry, "
                    "key choice Big and the standard modulus switch{}",
                    key.place(), set.message_modulus,
                    from_own_key ? ""
                                 : fmt::format(", and that its keyswitch starts from dimension {}",
                                               set.large_dimension())));
  }
  return sets;
}

}  // namespace fhegpu::io
