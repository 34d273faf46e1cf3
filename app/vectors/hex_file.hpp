#pragma once

// Arrays of words as hexadecimal text, the form that Verilog's $readmemh reads and $writememh
// writes. In memory an array is a string of little-endian words of `word_bytes` bytes, 4 or 8.

#include <filesystem>
#include <string>
#include <string_view>

namespace fhegpu::vectors {

/// Returns the text of an array: one word on each line, with all of its digits.
std::string hex_text(std::string_view bytes, size_t word_bytes);

/// An array that was read from a file, which may have left words out.
struct HexArray {
  std::string bytes;
  /// The words that the file does not give, or gives with an unknown digit, x or z.
  size_t missing = 0;
  size_t first_missing = 0;
  std::string why_missing{};  ///< What is the matter with the first of them.
};

/// Reads an array of `count` words as $readmemh does, with comments, addresses and underscores.
/// Throws InputError, which names the line, for any other text and for a word past the array's end.
HexArray read_hex_file(const std::filesystem::path& file, size_t count, size_t word_bytes);

}  // namespace fhegpu::vectors
