#include "app/params/rust_tokens.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "app/model/error.hpp"

namespace fhegpu::io {
namespace {

constexpr size_t kNoEnd = std::string_view::npos;

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }
bool is_space(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }
bool is_in_name(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

// Each of these gives the length of what `rest` starts with.

/// Rust's block comments nest.
size_t block_comment_length(std::string_view rest) {
  size_t depth = 0;
  for (size_t i = 0; i + 1 < rest.size(); ++i) {
    if (rest.substr(i, 2) == "/*") {
      ++depth;
      ++i;
    } else if (rest.substr(i, 2) == "*/") {
      if (--depth == 0) return i + 2;
      ++i;
    }
  }
  return kNoEnd;
}

size_t string_length(std::string_view rest) {
  for (size_t i = 1; i < rest.size(); i += rest[i] == '\\' ? 2 : 1) {
    if (rest[i] == '"') return i + 1;
  }
  return kNoEnd;
}

/// With its exponent and its type's suffix.
size_t number_length(std::string_view rest) {
  size_t length = 1;
  for (; length < rest.size() && !rest.substr(length).starts_with(".."); ++length) {
    const char letter = rest[length];
    const bool follows_e = rest[length - 1] == 'e' || rest[length - 1] == 'E';
    const bool is_exponent_sign = follows_e && (letter == '-' || letter == '+');
    if (!is_in_name(letter) && letter != '.' && !is_exponent_sign) break;
  }
  return length;
}

size_t other_length(std::string_view rest) {
  if (rest.starts_with('"')) return string_length(rest);
  // A quotation mark as a character starts no string.
  for (const std::string_view token : {"::", "..", "->", "<<", R"('"')", R"('\"')"}) {
    if (rest.starts_with(token)) return token.size();
  }
  return 1;
}

}  // namespace

std::vector<RustToken> rust_tokens(std::string_view text, const std::string& source) {
  using enum RustToken::Kind;
  std::vector<RustToken> tokens;
  size_t line = 1;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      length = block_comment_length(text);
    } else if (is_digit(text[0])) {
      length = number_length(text);
      tokens.push_back({kNumber, text.substr(0, length), line});
    } else if (is_in_name(text[0])) {
      length = std::ranges::find_if_not(text, is_in_name) - text.begin();
      tokens.push_back({kName, text.substr(0, length), line});
    } else if (!is_space(text[0])) {
      length = other_length(text);
      tokens.push_back({kOther, text.substr(0, length), line});
    }
    if (length == kNoEnd) {
      throw InputError(fmt::format("{}: line {}: this comment or string has no end", source, line));
    }
    line += std::ranges::count(text.substr(0, length), '\n');
    text.remove_prefix(length);
  }
  tokens.push_back({kEnd, {}, line});
  return tokens;
}

}  // namespace fhegpu::io
