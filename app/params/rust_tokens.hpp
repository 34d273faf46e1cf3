#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fhegpu::io {

struct RustToken {
  enum class Kind : std::uint8_t { kName, kNumber, kOther, kEnd };

  Kind kind;
  std::string_view text;
  size_t line;
};

/// Cuts Rust source into tokens, without its comments. `::`, `..`, `->` and `<<` are one token
/// each, and so is a string. The last token is the end. Throws InputError, which names `source`, if
/// a comment or a string has no end.
std::vector<RustToken> rust_tokens(std::string_view text, const std::string& source);

}  // namespace fhegpu::io
