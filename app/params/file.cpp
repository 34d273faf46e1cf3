#include "app/params/file.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/io/json_file.hpp"
#include "app/params/record.hpp"
#include "app/params/struct.hpp"

namespace fhegpu::io {
namespace {

/// The tags of TFHE-rs's enums and newtypes, each alone in its object.
const Names kTags = {"PBS",     "MultiBitPBS", "Standard",    "KeySwitch32", "inner",
                     "PBSOnly", "KS32PBS",     "PBSAndWopbs", "WopbsOnly"};
/// The members that hold the set in `MetaParameters` and `Config`; their siblings are ignored.
const Names kHolders = {"compute_parameters", "block_parameters"};

bool is_among(const Field& member, const Names& names) {
  return std::ranges::find(names, member.key()) != names.end();
}

bool is_struct(const Field& object) {
  return std::ranges::any_of(object.children(),
                             [](const Field& member) { return is_among(member, struct_fields()); });
}

/// What a wrapper holds; nothing if the object is no wrapper.
std::optional<Field> unwrap(const Field& object) {
  for (const std::string_view holder : kHolders) {
    if (auto held = object.find(holder)) return held;
  }
  const std::vector<Field> members = object.children();
  if (members.size() != 1 || !is_among(members[0], kTags)) return std::nullopt;
  const Field& held = members[0];
  if (held.key() == "WopbsOnly") {
    held.fail("holds no bootstrap set; expected PBSOnly, KS32PBS or PBSAndWopbs");
  }
  if (held.key() != "PBSAndWopbs") return held;
  if (!held.is_array() || held.children().empty()) held.expected("an array that starts with a set");
  return held.children().front();
}

/// Without this, a tagged struct that lost a field would pass for a classic one.
void require_kind_of_tag(const Field& object, const Parameters& set) {
  const std::string& tag = object.key();
  if (tag == "MultiBitPBS" && !set.multi_bit()) object["grouping_factor"].expected("2, 3 or 4");
  if ((tag == "KeySwitch32" || tag == "KS32PBS") && !set.keyswitch32_bits) {
    object["post_keyswitch_ciphertext_modulus"].expected(R"({"modulus": M, "scalar_bits": 32})");
  }
  if (tag == "PBS" && (set.multi_bit() || set.keyswitch32_bits)) {
    object.fail(fmt::format("this tag is for classic sets; expected {}",
                            set.multi_bit() ? "MultiBitPBS" : "KeySwitch32"));
  }
}

/// Fails on an object of no known shape, pointing at a misspelt key if there is one.
[[noreturn]] void refuse_shape(const Field& object) {
  Names known = {"crypto_parameters", "crypto_parameters_alias"};
  for (const Names& names : {struct_fields(), kTags, kHolders}) {
    for (const std::string_view name : names) known.push_back(name);
  }
  for (const Field& member : object.children()) {
    if (!is_among(member, known) && intended(member.key(), known)) member.unknown_key(known);
  }
  object.fail(
      "holds no parameter set; expected the fields of one (lwe_dimension, polynomial_size, ...), "
      "a TFHE-rs wrapper around one, or named sets and nothing else");
}

Parameters read_wrapped(const Field& field, std::vector<std::string>& warnings) {
  if (!field.is_object()) field.expected("an object that holds a parameter set");
  if (const auto held = unwrap(field)) return read_wrapped(*held, warnings);
  if (!is_struct(field)) refuse_shape(field);
  Parameters set = read_struct(field, warnings);
  require_kind_of_tag(field, set);
  return set;
}

/// Names end up in tables and on terminals.
void require_printable_name(const Field& field, const std::string& name) {
  constexpr size_t kLongest = 255;
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (name.empty() || name.size() > kLongest || std::ranges::any_of(name, is_control)) {
    field.fail(fmt::format("{} cannot name a set; expected 1 to {} bytes and no control characters",
                           excerpt(name), kLongest));
  }
}

/// Adds every set at or below `field`. `name` is for a set with no key or alias of its own.
void collect(const Field& field, const std::string& name, LoadedSets& loaded) {
  const auto add = [&](Parameters set) {
    if (set.name.empty()) set.name = name;
    require_printable_name(field, set.name);
    loaded.sets.push_back(std::move(set));
  };
  const auto is_container = [](const Field& child) {
    return child.is_object() || child.is_array();
  };
  if (!is_container(field)) field.expected("a parameter set, or an object or array of sets");
  const std::vector<Field> children = field.children();

  if (field.is_array()) {
    if (children.empty()) field.fail("the array is empty; expected at least one parameter set");
    for (size_t i = 0; i < children.size(); ++i) {
      collect(children[i], children.size() == 1 ? name : fmt::format("{}-{}", name, i + 1), loaded);
    }
  } else if (is_benchmark_record(field)) {
    add(read_benchmark_record(field, loaded.warnings));
  } else if (unwrap(field) || is_struct(field)) {
    add(read_wrapped(field, loaded.warnings));
  } else if (!children.empty() && std::ranges::all_of(children, is_container)) {
    for (const Field& member : children) collect(member, member.key(), loaded);
  } else {
    refuse_shape(field);
  }
}

}  // namespace

LoadedSets read_parameter_file(const std::filesystem::path& file) {
  const nlohmann::ordered_json document = read_json_file(file, kMaxParameterFileBytes);
  LoadedSets loaded;
  collect(Field(document, file.string()), file.stem().string(), loaded);
  return loaded;
}

}  // namespace fhegpu::io
