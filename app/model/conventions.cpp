#include "app/model/conventions.hpp"

#include <fmt/format.h>

#include "app/model/error.hpp"

namespace fhegpu {
namespace {

/// The most bits of a keyswitch digit if the key has a row for each magnitude. Libraries use at
/// most 8 bits, and at 10 the key is 1023 times as large as with one row.
constexpr int kWidestDigitWithRows = 10;

/// A view of other keys that reports a different parameter set, and forwards everything else.
class KeysUnderRule final : public KeyMaterial {
 public:
  KeysUnderRule(const KeyMaterial& keys, Parameters set) : keys_(keys), set_(std::move(set)) {}

  [[nodiscard]] const Parameters& parameters() const override { return set_; }
  [[nodiscard]] const SecretKeys& secrets() const override { return keys_.secrets(); }
  [[nodiscard]] BackendTraits backend() const override { return keys_.backend(); }
  [[nodiscard]] Ggsw ggsw(size_t index) const override { return keys_.ggsw(index); }
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const override {
    return keys_.keyswitch_rows(first, count);
  }
  void keyswitch_noise(size_t first_row, std::span<Word> samples) const override {
    keys_.keyswitch_noise(first_row, samples);
  }
  [[nodiscard]] const CompanionKeys& companions() const override { return keys_.companions(); }

 private:
  const KeyMaterial& keys_;
  Parameters set_;
};

/// Returns an Alternative for each of a convention's other rules. `names` has the rules' names in
/// the order of their enumerators. `convention` is the field that users declare, and `subject` what
/// the advice calls it. `RuleOf` maps a Parameters to a reference to the member that holds the
/// rule.
template <class RuleOf>
std::vector<Alternative> alternatives(const KeyMaterial& keys, std::string_view convention,
                                      std::string_view subject,
                                      std::span<const std::string_view> names, RuleOf rule_of) {
  std::vector<Alternative> others;
  for (size_t rule = 0; rule < names.size(); ++rule) {
    Parameters set = keys.parameters();
    rule_of(set) = static_cast<std::remove_reference_t<decltype(rule_of(set))>>(rule);
    if (set == keys.parameters()) continue;
    others.push_back({std::make_shared<KeysUnderRule>(keys, std::move(set)),
                      fmt::format("the outputs fit {0} {1}; if that is meant, declare {2} as {0}",
                                  names[rule], subject, convention)});
  }
  return others;
}

}  // namespace

Parameters Conventions::applied_to(Parameters set) const {
  if (row_per_digit && set.keyswitch.base_log > kWidestDigitWithRows) {
    throw Unsupported(fmt::format(
        "row_per_digit takes keyswitch digits of at most {} bits, and {} has {}",
        kWidestDigitWithRows, set.name.empty() ? "the key" : set.name, set.keyswitch.base_log));
  }
  set.pbs.digits = bootstrap_digits;
  set.keyswitch.digits = keyswitch_digits;
  set.keyswitch.row_per_digit = row_per_digit;
  // A multi-bit switch rounds sums of mask words, so centering and compensation do not apply.
  if (modulus_switch && (!set.multi_bit() || modulus_switch == ModulusSwitch::kTruncated)) {
    set.modulus_switch = *modulus_switch;
  }
  set.companions.packing.keeps_ties = packing_keeps_ties;
  set.companions.squashed_packing.keeps_ties = packing_keeps_ties;
  return set;
}

std::vector<Alternative> alternatives_to(const KeyMaterial& keys, Convention convention) {
  if (convention == Convention::kBootstrapDigits) {
    return alternatives(keys, "bootstrap_digits", "bootstrap digits", kDigitsNames,
                        [](Parameters& set) -> Digits& { return set.pbs.digits; });
  }
  if (convention == Convention::kKeyswitchDigits) {
    return alternatives(keys, "keyswitch_digits", "keyswitch digits", kDigitsNames,
                        [](Parameters& set) -> Digits& { return set.keyswitch.digits; });
  }
  return alternatives(keys, "modulus_switch_rule", "modulus switching", kModulusSwitchNames,
                      [](Parameters& set) -> ModulusSwitch& { return set.modulus_switch; });
}

}  // namespace fhegpu
