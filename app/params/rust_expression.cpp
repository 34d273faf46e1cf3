#include "app/params/rust_expression.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "app/io/json_file.hpp"
#include "app/model/error.hpp"
#include "app/params/spelling.hpp"

namespace fhegpu::io {
namespace {

using Json = nlohmann::ordered_json;
using enum RustToken::Kind;

/// Calls whose JSON is that of their one argument.
const Names kNewtypes = {"Some",
                         "LweDimension",
                         "GlweDimension",
                         "PolynomialSize",
                         "DecompositionBaseLog",
                         "DecompositionLevelCount",
                         "MessageModulus",
                         "CarryModulus",
                         "MaxNoiseLevel::new",
                         "LweBskGroupingFactor",
                         "StandardDev",
                         "LweCiphertextCount",
                         "NoiseEstimationMeasureBound",
                         "RSigmaFactor"};
/// Calls whose JSON has their name as a tag.
const Names kTagged = {"DriftTechniqueNoiseReduction", "Variance"};
/// Enumerators, whose JSON is their name.
const Names kEnumerators = {"Big", "Small", "Standard", "CenteredMeanNoiseReduction"};
constexpr size_t kMostFields = 64;

bool is_among(std::string_view name, const Names& names) {
  return std::ranges::find(names, name) != names.end();
}

class ExpressionReader {
 public:
  ExpressionReader(std::span<const RustToken>& tokens, const std::string& source)
      : tokens_(tokens), source_(source) {}

  RustStruct read_struct(size_t depth) {
    RustStruct read{Json::object(), {}};
    require("{");
    while (!accept("}")) {
      skip_attributes();
      if (depth == 0 && accept("..")) {
        read.base = read_path().last;
        require("}");
        break;
      }
      const std::string name = read_name("a field's name");
      if (read.fields.contains(name))
        fail(fmt::format("the field {} appears twice; keep one", excerpt(name)));
      if (read.fields.size() == kMostFields)
        fail(fmt::format("more fields than the limit of {}", kMostFields));
      require(":");
      read.fields[name] = read_value(depth + 1);
      if (next().text != "}") require(",");
    }
    return read;
  }

 private:
  /// The last two names of a path such as `shortint::MaxNoiseLevel::new`.
  struct Path {
    std::string owner;
    std::string last;
  };

  [[nodiscard]] const RustToken& next() const { return tokens_.front(); }

  /// The end is never dropped.
  std::string_view take() {
    const std::string_view text = next().text;
    if (next().kind != kEnd) tokens_ = tokens_.subspan(1);
    return text;
  }

  bool accept(std::string_view text) { return next().text == text && !take().empty(); }

  void require(std::string_view text) {
    if (!accept(text)) expected(excerpt(text));
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}: line {}: {}", source_, next().line, cause));
  }

  [[noreturn]] void expected(std::string_view valid) const {
    fail(fmt::format("found {}; expected {}",
                     next().kind == kEnd ? "the end of the file" : excerpt(next().text), valid));
  }

  void skip_attributes() {
    while (accept("#")) {
      while (next().text != "]" && next().kind != kEnd) take();
      require("]");
    }
  }

  std::string read_name(std::string_view what) {
    if (next().kind != kName) expected(what);
    return std::string(take());
  }

  Path read_path() {
    Path path{{}, read_name("a value")};
    while (accept("::")) {
      if (accept("<")) {
        // The 64-bit word is the default, so it changes nothing.
        require("u64");
        require(">");
      } else {
        path = {path.last, read_name("a name")};
      }
    }
    return path;
  }

  /// As in `1_024`, `0x800`, `2.9E-15f64` and `64.`.
  double read_literal() {
    if (next().kind != kNumber) expected("a number");
    std::string digits(next().text);
    std::erase(digits, '_');
    const bool is_hex = digits.starts_with("0x");
    double value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [suffix, error] =
        std::from_chars(digits.data() + (is_hex ? 2 : 0), end, value,
                        is_hex ? std::chars_format::hex : std::chars_format::general);
    if (error != std::errc{} ||
        !is_among({suffix, end}, {"", "f64", "u32", "u64", "u128", "usize"})) {
      expected("a number");
    }
    take();
    return value;
  }

  Json read_number() {
    double value = accept("-") ? -read_literal() : read_literal();
    if (accept("<<")) value *= std::exp2(read_literal());
    if (!std::isfinite(value)) fail("the number is too large");
    // A message then shows a whole number as one.
    if (value == std::floor(value) && std::abs(value) <= 0x1p53)
      return static_cast<std::int64_t>(value);
    return value;
  }

  Json read_value(size_t depth) {
    if (depth == kMaxJsonDepth)
      fail(fmt::format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    if (next().kind == kNumber || next().text == "-") return read_number();
    const Path path = read_path();
    if (next().text == "{") return read_struct(depth).fields;
    if (!accept("(")) return value_named(path.last);
    const Json argument = next().text == ")" ? Json() : read_value(depth + 1);
    Json value = value_of_call(path, argument);
    accept(",");
    require(")");
    return value;
  }

  [[nodiscard]] Json value_named(const std::string& name) const {
    if (name == "None") return nullptr;
    if (name == "true" || name == "false") return name == "true";
    if (is_among(name, kEnumerators)) return name;
    fail(fmt::format("the name {} is not understood; write its value in its place", excerpt(name)));
  }

  [[nodiscard]] Json value_of_call(const Path& path, const Json& argument) const {
    const auto& [owner, last] = path;
    const std::string qualified = owner.empty() ? last : owner + "::" + last;
    if (is_among(last, kNewtypes) || is_among(qualified, kNewtypes)) return argument;
    if (is_among(last, kTagged)) return {{last, argument}};
    if (last == "new_t_uniform") return {{"TUniform", {{"bound_log2", argument}}}};
    if (last == "new_gaussian_from_std_dev") return {{"Gaussian", {{"std", argument}}}};
    const bool is_modulus = owner == "CiphertextModulus" || owner == "CiphertextModulus32";
    if (is_modulus && (last == "new" || last == "new_native")) {
      return {{"modulus", last == "new" ? argument : Json(0)},
              {"scalar_bits", owner.ends_with("32") ? 32 : 64}};
    }
    fail(fmt::format(
        "the call of {} is not understood; write the plain value, as in MaxNoiseLevel::new(5)",
        excerpt(qualified)));
  }

  std::span<const RustToken>& tokens_;
  const std::string& source_;
};

}  // namespace

RustStruct read_rust_struct(std::span<const RustToken>& tokens, const std::string& source) {
  return ExpressionReader(tokens, source).read_struct(/*depth=*/0);
}

}  // namespace fhegpu::io
