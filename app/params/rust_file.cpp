#include "app/params/rust_file.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/io/json_file.hpp"
#include "app/model/error.hpp"
#include "app/params/builtins.hpp"
#include "app/params/json.hpp"
#include "app/params/rust_expression.hpp"
#include "app/params/spelling.hpp"

namespace fhegpu::io {
namespace {

using Json = nlohmann::ordered_json;
using Tokens = std::span<const RustToken>;

constexpr std::string_view kBoolean = "BooleanParameters";
/// The last two are the names of TFHE-rs 0.1 to 0.3.
const Names kTypes = {
    "ClassicPBSParameters", "MultiBitPBSParameters", "KeySwitch32PBSParameters", kBoolean,
    "Parameters",           "PBSParameters"};

/// Whether the tokens are like these, where an empty one stands for any name.
bool starts_like(Tokens tokens, const Names& pattern) {
  return tokens.size() > pattern.size() &&
         std::ranges::equal(tokens.first(pattern.size()), pattern,
                            [](const RustToken& token, std::string_view text) {
                              return text.empty() ? token.kind == RustToken::Kind::kName
                                                  : token.text == text;
                            });
}

class RustFile {
 public:
  RustFile(const std::string& source, const std::string& default_name,
           std::vector<std::string>& warnings)
      : source_(source), default_name_(default_name), warnings_(warnings) {}

  /// Everything but declarations and the structs of kTypes is passed over.
  Json read(Tokens tokens) && {
    while (tokens.size() > 1) {
      const std::string_view word = tokens[0].text;
      if (starts_like(tokens, {"struct", {}})) {
        tokens = tokens.subspan(2);
      } else if (starts_set(tokens)) {
        tokens = tokens.subspan(1);
        const size_t line = tokens[0].line;
        add(word, line, read_rust_struct(tokens, source_));
      } else {
        note_declaration(tokens);
        tokens = tokens.subspan(1);
      }
    }
    return finish();
  }

 private:
  static bool starts_set(Tokens tokens) {
    return std::ranges::count(kTypes, tokens[0].text) > 0 &&
           (starts_like(tokens, {{}, "{", {}, ":"}) || starts_like(tokens, {{}, "{", "#"}) ||
            starts_like(tokens, {{}, "{", ".."}));
  }

  /// A set takes the name of the declaration that it is in.
  void note_declaration(Tokens tokens) {
    const std::string_view word = tokens[0].text;
    if (word == ";") {
      if (is_unread_constant_) unread_.push_back(name_);
      name_ = {};
      is_unread_constant_ = false;
    } else if (starts_like(tokens, {"const", {}, ":"}) ||
               starts_like(tokens, {"static", {}, ":"})) {
      name_ = tokens[1].text;
      is_unread_constant_ = tokens[3].text.ends_with("Parameters");
    } else if (starts_like(tokens, {"let", {}}) || starts_like(tokens, {"mut", {}})) {
      name_ = tokens[1].text;
    }
  }

  void add(std::string_view type, size_t line, const RustStruct& read) {
    const std::string place = fmt::format("{}: line {}", source_, line);
    Json fields = read.base.empty() ? Json::object() : fields_of(read.base, place);
    fields.update(read.fields);
    if (type == kBoolean) {
      complete_boolean(fields, place);
    } else if (!fields.contains("message_modulus")) {
      throw InputError(
          fmt::format("{}: message_modulus is missing; only {} has none", place, kBoolean));
    }

    std::string name(name_.empty() ? default_name_ : name_);
    if (const size_t uses = ++uses_[name]; uses > 1) name += fmt::format("-{}", uses);
    if (sets_.size() == kMaxJsonMembers) {
      throw InputError(fmt::format("{}: more sets than the limit of {}", place, kMaxJsonMembers));
    }
    append_member(sets_, name) = std::move(fields);
    is_unread_constant_ = false;
  }

  /// Of the set that `..base` names.
  Json fields_of(const std::string& base, const std::string& place) {
    if (sets_.contains(base)) return sets_[base];
    const BuiltinSet* builtin = find_builtin(base);
    if (builtin == nullptr) {
      throw InputError(
          fmt::format("{}: {} is neither an earlier set of this file nor one of TFHE-rs 1.7", place,
                      excerpt(base)));
    }
    warnings_.push_back(fmt::format("{}: assuming that {} is the built-in set {}", place, base,
                                    builtin->parameters.name));
    return to_json(builtin->parameters);
  }

  void complete_boolean(Json& fields, const std::string& place) {
    fields["ciphertext_modulus"] = {{"modulus", 0}, {"scalar_bits", 32}};
    if (fields.contains("encryption_key_choice")) return;
    fields["encryption_key_choice"] = "Small";
    warnings_.push_back(place + ": assuming key choice Small, as in TFHE-rs before 0.3");
  }

  Json finish() {
    constexpr size_t kShown = 3;
    std::string unread =
        fmt::to_string(fmt::join(std::span(unread_).first(std::min(kShown, unread_.size())), ", "));
    if (unread_.size() > kShown) unread += fmt::format(" and {} more", unread_.size() - kShown);
    if (!unread.empty())
      unread = "not read, being of another kind or naming another constant: " + unread;
    if (sets_.empty()) {
      throw InputError(
          fmt::format("{}: holds no parameter set; expected a struct such as {} {{ ... }}{}",
                      source_, kTypes[0], unread.empty() ? "" : " (" + unread + ")"));
    }
    if (!unread.empty()) warnings_.push_back(fmt::format("{}: {}", source_, unread));
    return std::move(sets_);
  }

  const std::string& source_;
  std::string_view default_name_;
  std::vector<std::string>& warnings_;
  Json sets_ = Json::object();
  std::map<std::string, size_t> uses_;  ///< Of each name.
  std::string_view name_;
  bool is_unread_constant_ = false;  ///< Its type is one of parameters, but no set has come yet.
  std::vector<std::string_view> unread_;
};

}  // namespace

Json parse_rust(std::string_view text, const std::string& source, const std::string& default_name,
                std::vector<std::string>& warnings) {
  return RustFile(source, default_name, warnings).read(rust_tokens(text, source));
}

}  // namespace fhegpu::io
