#include "app/vectors/conventions_file.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "app/backends/plugin/loading.hpp"
#include "app/params/file.hpp"

namespace fhegpu::vectors {
namespace {

constexpr std::array<std::string_view, 2> kProductNames{"fft", "exact"};
constexpr std::array<std::string_view, 3> kGroupOrderNames{"forward", "backward", "other"};

/// Sets `rule` to what the member `convention` names, if that is there. `Rule` is an enumeration,
/// and `names` has its enumerators' names in order, from `first` on.
template <class Rule>
void read_rule(const io::Field& object, std::string_view convention,
               std::span<const std::string_view> names, Rule& rule, Rule first = {}) {
  const std::optional<io::Field> field = object.find(convention);
  if (!field) return;
  const auto found = std::ranges::find_if(names, [&](auto name) { return field->is(name); });
  if (found == names.end())
    field->expected(fmt::format(R"(one of "{}")", fmt::join(names, R"(", ")")));
  rule = static_cast<Rule>(first + (found - names.begin()));
}

/// Reads a member that is true or false, or else 1 or 0 as in a plugin.
std::uint32_t read_flag(const io::Field& object, std::string_view name) {
  const std::optional<io::Field> field = object.find(name);
  if (!field) return 0;
  const std::uint64_t number = field->as_whole_number().value_or(2);
  return number == 1 || (number != 0 && field->boolean()) ? 1 : 0;
}

}  // namespace

fhegpu_plugin read_declarations(const io::Field& object) {
  object.allow_only({"product", "group_order", "bootstrap_digits", "keyswitch_digits",
                     "modulus_switch_rule", "row_per_digit", "packing_keeps_ties", "plain_tables",
                     "constant_tables", "gate_tables", "monomial_after_product", "precision_bits",
                     "noise_factor", "small_lwe_bits"});
  fhegpu_plugin plugin{};
  read_rule(object, "product", kProductNames, plugin.product);
  read_rule(object, "group_order", kGroupOrderNames, plugin.group_order);
  read_rule(object, "bootstrap_digits", kDigitsNames, plugin.bootstrap_digits);
  read_rule(object, "keyswitch_digits", kDigitsNames, plugin.keyswitch_digits);
  read_rule(object, "modulus_switch_rule", kModulusSwitchNames, plugin.modulus_switch_rule,
            FHEGPU_SWITCH_ROUNDED);
  plugin.row_per_digit = read_flag(object, "row_per_digit");
  plugin.packing_keeps_ties = read_flag(object, "packing_keeps_ties");
  plugin.plain_tables = read_flag(object, "plain_tables");
  plugin.constant_tables = read_flag(object, "constant_tables");
  plugin.gate_tables = read_flag(object, "gate_tables");
  plugin.monomial_after_product = read_flag(object, "monomial_after_product");
  if (const auto bits = object.find("precision_bits")) {
    plugin.precision_bits = static_cast<std::uint32_t>(bits->whole_number(1, kWordBits));
    if (plugin.product == FHEGPU_EXACT_PRODUCT) bits->fail("an exact product has no precision");
  }
  if (const auto factor = object.find("noise_factor")) {
    plugin.noise_factor = factor->number();
    if (plugin.noise_factor <= 0) factor->expected("a number above 0");
  }
  if (const auto bits = object.find("small_lwe_bits"))
    plugin.small_lwe_bits = static_cast<std::uint32_t>(bits->whole_number(8, 32));
  return plugin;
}

Conventions read_conventions(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / kConventionsFile;
  if (std::error_code ignored; !exists(symlink_status(file, ignored))) return {};
  const nlohmann::ordered_json document = io::read_json_file(file, params::kMaxParameterFileBytes);
  const io::Field object(document, file.string());
  object.allow_only(
      {"bootstrap_digits", "keyswitch_digits", "modulus_switch_rule", "row_per_digit"});
  return backends::plugin::conventions_of(read_declarations(object));
}

}  // namespace fhegpu::vectors
