// TFHE-rs serialises a set as a flat struct of fields inside any number of wrappers, which are its
// enums and newtypes, as in {"Standard": {"PBS": {...}}}. This file finds the sets in a document,
// removes their wrappers and names them. struct.hpp and other_formats.hpp read their fields.

#include "app/params/file.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "app/io/json.hpp"
#include "app/io/toml_file.hpp"
#include "app/model/error.hpp"
#include "app/params/companions.hpp"
#include "app/params/other_formats.hpp"
#include "app/params/rust_file.hpp"
#include "app/params/server_key.hpp"
#include "app/params/struct.hpp"

namespace fhegpu::params {
namespace {

/// The keys that stand for TFHE-rs's enum variants and newtypes. Such a tag is the only key of its
/// object.
const io::Names kTags = {"PBS",     "MultiBitPBS", "Standard",    "KeySwitch32", "inner",
                         "PBSOnly", "KS32PBS",     "PBSAndWopbs", "WopbsOnly"};
/// The members that hold the set in `MetaParameters` and `Config`, beside its companions.
const io::Names kHolders = {"compute_parameters", "block_parameters"};

bool is_struct(const io::Field& object) {
  return std::ranges::any_of(object.children(), [](const io::Field& member) {
    return io::is_among(member.key(), struct_fields());
  });
}

/// Returns what a wrapper holds, or nothing if the object is not a wrapper.
std::optional<io::Field> unwrap(const io::Field& object) {
  for (const std::string_view holder : kHolders) {
    if (auto held = object.find(holder)) return held;
  }
  const std::vector<io::Field> members = object.children();
  if (members.size() != 1 || !io::is_among(members[0].key(), kTags)) return std::nullopt;
  const io::Field& held = members[0];
  if (held.key() == "WopbsOnly") {
    held.fail("holds no bootstrap set; expected PBSOnly, KS32PBS or PBSAndWopbs");
  }
  if (held.key() != "PBSAndWopbs") return held;
  if (!held.is_array() || held.children().empty()) held.expected("an array that starts with a set");
  return held.children().front();
}

/// Fails unless the set is of the kind that its tag names. Otherwise a multi-bit or KeySwitch32
/// struct that lost a field would pass for a classic one.
void require_kind_of_tag(const io::Field& object, const Parameters& set) {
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
[[noreturn]] void refuse_shape(const io::Field& object) {
  io::Names known = {"crypto_parameters", "crypto_parameters_alias"};
  for (const io::Names& names : {struct_fields(), kTags, kHolders}) {
    for (const std::string_view name : names) known.push_back(name);
  }
  for (const io::Field& member : object.children()) {
    if (!io::is_among(member.key(), known) && io::likely_meant(member.key(), known))
      member.unknown_key(known);
  }
  object.fail(
      "holds no parameter set; expected the fields of one (lwe_dimension, polynomial_size, ...), "
      "a TFHE-rs wrapper around one, or named sets and nothing else");
}

/// Reads the members that a `MetaParameters` or a `Config` has beside `held`, which gave `set`.
void read_beside_set(const io::Field& holder, const io::Field& held, Parameters& set,
                     std::vector<std::string>& warnings) {
  std::vector<std::string> unread;
  for (const io::Field& member : holder.children()) {
    const std::string& key = member.key();
    if (key == held.key() || member.is_null() || io::is_among(key, companion_fields()) ||
        io::is_among(key, unrelated_members())) {
      continue;
    }
    if (io::is_among(key, struct_fields()) || io::is_among(key, kHolders))
      member.fail(fmt::format("the set is given by {} alone; move this there", held.key()));
    if (io::likely_meant(key, companion_fields())) member.unknown_key(companion_fields());
    unread.push_back(io::excerpt(key));
  }
  if (!unread.empty()) {
    warnings.push_back(
        fmt::format("{}: these members are not read: {}", holder.place(), fmt::join(unread, ", ")));
  }
  read_companions(holder, set, warnings);
}

/// Reads one set through all of its wrappers, with the companions that they hold.
Parameters read_wrapped(const io::Field& field, std::vector<std::string>& warnings) {
  if (!field.is_object()) field.expected("an object that holds a parameter set");
  if (const auto held = unwrap(field)) {
    Parameters set = read_wrapped(*held, warnings);
    if (io::is_among(held->key(), kHolders)) read_beside_set(field, *held, set, warnings);
    return set;
  }
  if (!is_struct(field)) refuse_shape(field);
  Parameters set = read_struct(field, warnings);
  require_kind_of_tag(field, set);
  return set;
}

/// Fails on a name that is empty, too long or has control characters, since names end up in tables
/// and on terminals.
void require_printable_name(const io::Field& field, const std::string& name) {
  constexpr size_t kLongest = 255;
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  if (name.empty() || name.size() > kLongest || std::ranges::any_of(name, is_control)) {
    field.fail(fmt::format("{} cannot name a set; expected 1 to {} bytes and no control characters",
                           io::excerpt(name), kLongest));
  }
}

/// Gathers the sets of one document.
class Collector {
 public:
  Collector(const std::string& only, LoadedSets& loaded) : only_(only), loaded_(loaded) {}

  /// Adds every set at or below `field`. `name` is for a set with no key or alias of its own.
  void collect(const io::Field& field, const std::string& name) {
    if (!is_container(field)) field.expected("a parameter set, or an object or array of sets");
    if (field.is_array()) return collect_elements(field, name);
    std::vector<std::string>& warnings = loaded_.warnings;
    if (is_benchmark_record(field)) return add(field, name, read_benchmark_record(field, warnings));
    if (unwrap(field) || is_struct(field)) return add(field, name, read_wrapped(field, warnings));
    if (is_hpu_configuration(field))
      return add(field, name, read_hpu_configuration(field, warnings));
    if (const auto keyset = find_keyset(field)) {
      for (Parameters& set : read_keyset(*keyset, name, warnings)) add(field, name, std::move(set));
    } else if (field.find(kKmsSet) && !holds_only_sets(field)) {
      collect_beside_others(field, name);
    } else {
      collect_members(field);
    }
  }

  /// Adds the sets of each member, which are named after its key.
  void collect_members(const io::Field& object) {
    const std::vector<io::Field> members = object.children();
    if (members.empty() || !std::ranges::all_of(members, is_container)) refuse_shape(object);
    std::vector<std::string> names;
    std::ranges::transform(members, std::back_inserter(names), &io::Field::key);
    collect_each(members, names);
  }

 private:
  /// Older files of Zama's key management service have their set under this key.
  static constexpr std::string_view kKmsSet = "ciphertext_parameters";

  static bool is_container(const io::Field& field) { return field.is_object() || field.is_array(); }

  void add(const io::Field& field, const std::string& name, Parameters set) {
    if (set.name.empty()) set.name = name;
    require_printable_name(field, set.name);
    loaded_.sets.push_back(std::move(set));
  }

  void collect_elements(const io::Field& array, const std::string& name) {
    const std::vector<io::Field> elements = array.children();
    if (elements.empty()) array.fail("the array is empty; expected at least one parameter set");
    if (elements.size() == 1) return collect(elements[0], name);
    std::vector<std::string> names;
    for (size_t i = 1; i <= elements.size(); ++i) names.push_back(fmt::format("{}-{}", name, i));
    collect_each(elements, names);
  }

  /// Collects each field under its name. If one of the names is `only_`, the other fields give no
  /// errors or warnings.
  void collect_each(std::span<const io::Field> fields, std::span<const std::string> names) {
    const bool has_the_only = !only_.empty() && std::ranges::count(names, only_) > 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const bool is_wanted = !has_the_only || names[i] == only_;
      const size_t earlier_warnings = loaded_.warnings.size();
      try {
        collect(fields[i], names[i]);
      } catch (const InputError&) {
        if (is_wanted) throw;
      }
      if (!is_wanted) loaded_.warnings.resize(earlier_warnings);
    }
  }

  /// Returns whether every member reads as a set, in which case kKmsSet is just the name of one of
  /// them.
  static bool holds_only_sets(const io::Field& object) {
    std::vector<std::string> unused;
    try {
      for (const io::Field& member : object.children()) read_wrapped(member, unused);
    } catch (const InputError&) {
      return false;
    }
    return true;
  }

  void collect_beside_others(const io::Field& object, const std::string& name) {
    collect(object[kKmsSet], name);
    std::vector<std::string> others;
    for (const io::Field& member : object.children()) {
      if (member.key() != kKmsSet) others.push_back(io::excerpt(member.key()));
    }
    if (others.empty()) return;
    loaded_.warnings.push_back(fmt::format("{}: only {} is read, and not {}", object.place(),
                                           kKmsSet, fmt::join(others, ", ")));
  }

  const std::string& only_;
  LoadedSets& loaded_;
};

nlohmann::ordered_json parse(const std::filesystem::path& file, const std::string& only,
                             std::vector<std::string>& warnings) {
  const std::string text = io::read_text_file(file, kMaxParameterFileBytes);
  const Syntax syntax = syntax_of(file).value_or(Syntax::kJson);
  if (syntax == Syntax::kToml) return io::parse_toml(text, file.string());
  if (syntax == Syntax::kRust)
    return parse_rust(text, file.string(), file.stem().string(), only, warnings);
  return io::parse_json(text, file.string());
}

}  // namespace

std::optional<Syntax> syntax_of(const std::filesystem::path& file) {
  const std::string extension = io::upper_case(file.extension().string());
  if (extension == ".JSON" || extension == ".JSONC") return Syntax::kJson;
  if (extension == ".TOML") return Syntax::kToml;
  if (extension == ".RS") return Syntax::kRust;
  return {};
}

LoadedSets read_parameter_file(const std::filesystem::path& file, const std::string& only) {
  if (is_serialized_key(file)) return read_server_key(file);
  LoadedSets loaded;
  const nlohmann::ordered_json document = parse(file, only, loaded.warnings);
  const io::Field root(document, file.string());
  // The keys that stand for a Rust file's variables are never tags, whatever they are called.
  if (syntax_of(file) == Syntax::kRust) {
    Collector(only, loaded).collect_members(root);
  } else {
    Collector(only, loaded).collect(root, file.stem().string());
  }
  return loaded;
}

}  // namespace fhegpu::params
