#include "app/model/conventions.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/model/error.hpp"

namespace fhegpu {
namespace {

/// The most bits of a keyswitch digit if the key has a row for each magnitude. Libraries use at
/// most 8 bits, and at 10 the key is 1023 times as large as with one row.
constexpr int kWidestDigitWithRows = 10;

/// Returns whether a declared rule takes effect. A multi-bit switch rounds sums of mask words, so
/// centering and compensation do not apply to it.
bool switch_rule_applies(const Parameters& under_rule) {
  return !under_rule.multi_bit() || !under_rule.switch_corrects_body();
}

/// Narrows the modulus of the set's small LWEs to integers of `bits` bits. `name` is the set's.
void narrow_small_modulus(Parameters& set, int bits, std::string_view name) {
  const int dropped = set.small_modulus_bits() - bits;
  if (dropped <= 0) return;
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds)
      throw Unsupported(fmt::format("small_lwe_bits is {}, but {} {}", bits, name, cause));
  };
  require(set.keyswitch.bits() <= bits,
          fmt::format("has {} bits of keyswitch digits", set.keyswitch.bits()));
  require(set.degree_bits() < bits, fmt::format("has degrees of {} bits", set.degree_bits()));
  require(!set.companions.drift && !set.companions.squashing.drift,
          "has the drift technique, whose bound is for its own modulus");
  // A TUniform bound counts units of the modulus, and the noise must keep its size on the torus.
  if (auto* const noise = std::get_if<TUniform>(&set.lwe_noise)) {
    require(noise->bound_log2 >= dropped, "has less LWE noise than one unit of that modulus");
    noise->bound_log2 -= dropped;
  }
  set.keyswitch32_bits = bits;
}

/// Returns the name of the narrowest kind of table that is declared, which implies the wider ones.
const char* tables_declaration(const Declarations& declared) {
  if (declared.gate_tables) return "gate_tables";
  return declared.constant_tables ? "constant_tables" : "plain_tables";
}

/// How an implementation reads the rows of its keys, if a wrapper has not reordered them.
struct RowOrder {
  std::vector<size_t> ggsw_rows{};  ///< The row that is read in place of each; empty if in order.
  bool reverses_keyswitch_levels = false;
};

/// A view of other keys that reports a different parameter set, and may reorder their rows.
class KeysView final : public KeyMaterial {
 public:
  KeysView(const KeyMaterial& keys, Parameters set, RowOrder order = {})
      : keys_(keys), set_(std::move(set)), order_(std::move(order)) {}

  [[nodiscard]] const Parameters& parameters() const override { return set_; }
  [[nodiscard]] const SecretKeys& secrets() const override { return keys_.secrets(); }
  [[nodiscard]] BackendTraits backend() const override { return keys_.backend(); }
  [[nodiscard]] Ggsw ggsw(size_t index) const override {
    return order_.ggsw_rows.empty() ? keys_.ggsw(index)
                                    : keys_.ggsw(index).select(order_.ggsw_rows);
  }
  /// If the levels are reversed, the rows that are asked for must be those of whole key bits.
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const override {
    if (!order_.reverses_keyswitch_levels) return keys_.keyswitch_rows(first, count);
    const size_t levels = set_.keyswitch.levels;
    const size_t magnitudes = set_.rows_per_digit();
    std::vector<size_t> rows(count);
    for (size_t row = 0; row < count; ++row) {
      const size_t level = row / magnitudes % levels;
      rows[row] = row - level * magnitudes + (levels - 1 - level) * magnitudes;
    }
    return keys_.keyswitch_rows(first, count).select(rows);
  }
  void keyswitch_noise(size_t first_row, std::span<Word> samples) const override {
    keys_.keyswitch_noise(first_row, samples);
  }
  [[nodiscard]] const CompanionKeys& companions() const override { return keys_.companions(); }

 private:
  const KeyMaterial& keys_;
  Parameters set_;
  RowOrder order_;
};

/// A combination of choices, from which an Alternative is made.
struct Choices {
  Parameters set;
  RowOrder order{};
  std::vector<std::string> advice{};  ///< One entry for each choice that was changed.

  [[nodiscard]] Choices advising(std::string text) const {
    Choices other = *this;
    other.advice.push_back(std::move(text));
    return other;
  }
};

/// Returns `from` with each other rule of a convention. `names` has the rules' names in the order
/// of their enumerators. `member` is what users declare, and `subject` what the advice calls it.
/// `RuleOf` maps a Parameters to a reference to the member that holds the rule.
template <class RuleOf>
std::vector<Choices> other_rules(const Choices& from, std::string_view member,
                                 std::string_view subject, std::span<const std::string_view> names,
                                 RuleOf rule_of) {
  std::vector<Choices> others;
  for (size_t rule = 0; rule < names.size(); ++rule) {
    Choices other =
        from.advising(fmt::format("the outputs fit {0} {1}; if that is meant, declare {2} as {0}",
                                  names[rule], subject, member));
    rule_of(other.set) = static_cast<std::remove_reference_t<decltype(rule_of(other.set))>>(rule);
    if (other.set != from.set && switch_rule_applies(other.set)) others.push_back(std::move(other));
  }
  return others;
}

/// Returns `from` with each other order in which libraries keep a GGSW's rows. Bits 0, 1 and 2 of
/// `layout` say whether the most significant level comes first, whether the levels of one row are
/// adjacent, and whether the body's row comes first.
std::vector<Choices> other_ggsw_orders(const Choices& from) {
  const size_t levels = from.set.pbs.levels;
  const size_t rows = from.set.glwe_size();
  std::vector<Choices> others;
  // With a single level, the first two bits change nothing.
  const unsigned stride = levels == 1 ? 4 : 1;
  for (unsigned layout = stride; layout < 8; layout += stride) {
    const bool descends = (layout & 1) != 0;
    const bool by_row = (layout & 2) != 0;
    const bool body_first = (layout & 4) != 0;
    const std::string level_axis =
        fmt::format("[level, {} significant first]", descends ? "most" : "least");
    const std::string row_axis = body_first ? "[row, the body's first]" : "[row]";
    Choices& other = others.emplace_back(from.advising(fmt::format(
        "GGSW rows in another order: they are read as {}, but the plugin is given [level, "
        "least significant first][row, the body's last]",
        by_row ? row_axis + level_axis : level_axis + row_axis)));
    for (size_t index = 0; index < levels * rows; ++index) {
      const size_t level = descends ? levels - 1 - index / rows : index / rows;
      const size_t row = (index + (body_first ? 1 : 0)) % rows;
      other.order.ggsw_rows.push_back(by_row ? row * levels + level : level * rows + row);
    }
  }
  return others;
}

std::vector<Choices> other_choices(const Choices& from, Convention convention) {
  switch (convention) {
    case Convention::kBootstrapDigits:
      return other_rules(from, "bootstrap_digits", "bootstrap digits", kDigitsNames,
                         [](Parameters& set) -> Digits& { return set.pbs.digits; });
    case Convention::kKeyswitchDigits:
      return other_rules(from, "keyswitch_digits", "keyswitch digits", kDigitsNames,
                         [](Parameters& set) -> Digits& { return set.keyswitch.digits; });
    case Convention::kModulusSwitch:
      return other_rules(from, "modulus_switch_rule", "modulus switching", kModulusSwitchNames,
                         [](Parameters& set) -> ModulusSwitch& { return set.modulus_switch; });
    case Convention::kMonomial: {
      if (from.set.multi_bit()) return {};
      const bool after = !from.set.declared.monomial_after_product;
      Choices other = from.advising(
          fmt::format("the outputs fit a monomial {} the external product; if that is meant, "
                      "declare monomial_after_product as {:d}",
                      after ? "after" : "before", after));
      other.set.declared.monomial_after_product = after;
      return {other};
    }
    case Convention::kGgswRowOrder:
      return other_ggsw_orders(from);
    case Convention::kKeyswitchLevelOrder: {
      if (from.set.keyswitch.levels == 1) return {};
      Choices other = from.advising(
          "reversed keyswitch levels: they are read most significant first, but "
          "load_keyswitch_key is given the least significant first");
      other.order.reverses_keyswitch_levels = true;
      return {other};
    }
  }
  return {};
}

}  // namespace

Parameters Conventions::applied_to(Parameters set) const {
  const std::string name = set.name.empty() ? "the key" : set.name;
  if (row_per_digit && set.keyswitch.base_log > kWidestDigitWithRows) {
    throw Unsupported(
        fmt::format("row_per_digit takes keyswitch digits of at most {} bits, and {} has {}",
                    kWidestDigitWithRows, name, set.keyswitch.base_log));
  }
  if (declared.ternary_small_key && set.multi_bit())
    throw Unsupported(fmt::format("small_secret is ternary, but {} is multi-bit", name));
  if (set.lwe_dimension % declared.small_key_block != 0) {
    throw Unsupported(fmt::format("small_secret_block is {}, but the small key of {} has {} bits",
                                  declared.small_key_block, name, set.lwe_dimension));
  }
  if (declared.shared_secret && set.lwe_dimension >= set.large_dimension()) {
    throw Unsupported(fmt::format(
        "shared_secret is 1, but the small key of {} is no shorter than its large key", name));
  }
  if (declared.small_lwe_bits != 0) narrow_small_modulus(set, declared.small_lwe_bits, name);
  set.declared = declared;
  set.pbs.digits = bootstrap_digits;
  set.keyswitch.digits = keyswitch_digits;
  set.keyswitch.row_per_digit = row_per_digit;
  set.modulus_switch = modulus_switch.value_or(set.modulus_switch);
  if (!switch_rule_applies(set)) set.modulus_switch = ModulusSwitch::kStandard;
  set.companions.packing.keeps_ties = packing_keeps_ties;
  set.companions.squashed_packing.keeps_ties = packing_keeps_ties;
  return set;
}

std::map<std::string, double> by_name(const Declarations& declared) {
  std::map<std::string, double> values;
  const auto add = [&](const char* name, auto member) {
    if (declared.*member != Declarations{}.*member)
      values[name] = static_cast<double>(declared.*member);
  };
  add(tables_declaration(declared), &Declarations::plain_tables);
  add("monomial_after_product", &Declarations::monomial_after_product);
  add("precision_bits", &Declarations::precision_bits);
  add("noise_factor", &Declarations::noise_factor);
  add("small_lwe_bits", &Declarations::small_lwe_bits);
  add("small_secret", &Declarations::ternary_small_key);
  add("large_secret", &Declarations::ternary_large_key);
  add("small_secret_block", &Declarations::small_key_block);
  add("shared_secret", &Declarations::shared_secret);
  return values;
}

std::vector<Alternative> alternatives_to(const KeyMaterial& keys,
                                         std::initializer_list<Convention> conventions) {
  std::vector<Choices> all{{keys.parameters()}};
  for (const Convention convention : conventions) {
    for (size_t i = 0, count = all.size(); i < count; ++i)
      std::ranges::move(other_choices(all[i], convention), std::back_inserter(all));
  }
  std::vector<Alternative> alternatives;
  for (const auto& [set, order, advice] : std::span(all).subspan(1)) {
    alternatives.push_back({std::make_shared<KeysView>(keys, set, order),
                            fmt::to_string(fmt::join(advice, ". Also, ")), advice.size(),
                            !order.ggsw_rows.empty() || order.reverses_keyswitch_levels});
  }
  std::ranges::stable_sort(alternatives, {}, &Alternative::changes);
  return alternatives;
}

SharedKeys with_parameters(const KeyMaterial& keys, Parameters set) {
  return std::make_shared<KeysView>(keys, std::move(set));
}

}  // namespace fhegpu
