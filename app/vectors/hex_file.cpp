#include "app/vectors/hex_file.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <vector>

#include <fmt/format.h>

#include "app/io/json.hpp"
#include "app/model/error.hpp"
#include "app/model/words.hpp"

namespace fhegpu::vectors {
namespace {

/// A file may have this many bytes for each word, which allows an address and a comment beside it,
/// and kMostOtherBytes more.
constexpr size_t kMostBytesPerWord = 128;
constexpr size_t kMostOtherBytes = size_t{1} << 20;

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Walks through the words and the addresses of a file's text.
class Tokens {
 public:
  explicit Tokens(const std::filesystem::path& file, std::string_view text)
      : file_(file), text_(text), end_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  /// Returns the next token, or an empty one at the end of the text.
  std::string_view next() {
    for (start_ = end_; start_ < text_.size();) {
      const std::string_view rest = text_.substr(start_);
      if (is_space(rest[0])) {
        ++start_;
      } else if (rest.starts_with("//")) {
        start_ += std::min(rest.find('\n'), rest.size());
      } else if (rest.starts_with("/*")) {
        const size_t close = rest.find("*/", 2);
        if (close == rest.npos) fail("a comment that never ends");
        start_ += close + 2;
      } else {
        break;
      }
    }
    end_ = std::min(start_ + 1, text_.size());
    while (end_ < text_.size() && !is_space(text_[end_]) && text_[end_] != '/') ++end_;
    return text_.substr(start_, end_ - start_);
  }

  /// Returns the number that the last token's `digits` spell, or nothing if one of them is unknown.
  [[nodiscard]] std::optional<Word> number(std::string_view digits, size_t bytes) const {
    Word value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, value, 16);
    if (stop == end && !digits.empty()) {
      if (error != std::errc{} || (bytes < sizeof(Word) && value >> 8 * bytes != 0))
        fail(fmt::format("{} has more than {} bits", io::excerpt(digits), 8 * bytes));
      return value;
    }
    if (digits.empty() || digits[0] == '_' ||
        digits.find_first_not_of("0123456789abcdefABCDEFxXzZ_") != digits.npos) {
      fail(fmt::format("found {}; expected a word in hexadecimal digits, without a sign or a comma",
                       io::excerpt(digits)));
    }
    if (digits.find_first_of("xXzZ") != digits.npos) return {};
    std::string plain(digits);
    std::erase(plain, '_');
    return number(plain, bytes);
  }

  [[nodiscard]] size_t line() const {
    return 1 + std::ranges::count(text_.substr(0, start_), '\n');
  }
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: line {}: {}", file_.string(), line(), cause));
  }

 private:
  const std::filesystem::path& file_;
  std::string_view text_;
  size_t start_ = 0;  ///< Where the last token starts.
  size_t end_;
};

}  // namespace

std::string hex_text(std::string_view bytes, size_t word_bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const size_t count = bytes.size() / word_bytes;
  std::string text(count * (2 * word_bytes + 1), '\n');
  char* next = text.data();
  for (size_t word = 1; word <= count; ++word, ++next) {
    for (size_t i = 1; i <= word_bytes; ++i) {
      const auto byte = static_cast<unsigned char>(bytes[word * word_bytes - i]);
      *next++ = kDigits[byte / 16];
      *next++ = kDigits[byte % 16];
    }
  }
  return text;
}

HexArray read_hex_file(const std::filesystem::path& file, size_t count, size_t word_bytes) {
  const std::string text = io::read_text_file(file, count * kMostBytesPerWord + kMostOtherBytes);
  HexArray array{.bytes = std::string(count * word_bytes, '\0')};
  std::vector<bool> is_known(count);
  size_t first_unknown = count;
  std::string unknown_text;

  Tokens tokens(file, text);
  size_t address = 0;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token[0] == '@') {
      const std::optional<Word> target = tokens.number(token.substr(1), sizeof(Word));
      if (!target) tokens.fail(fmt::format("{} is no address", io::excerpt(token)));
      address = *target;
      continue;
    }
    const std::optional<Word> word = tokens.number(token, word_bytes);
    if (address >= count) tokens.fail(fmt::format("a word past the {} of the array", count));
    is_known[address] = word.has_value();
    if (word) {
      std::memcpy(&array.bytes[address * word_bytes], &*word, word_bytes);
    } else if (unknown_text.empty()) {
      first_unknown = address;
      unknown_text = fmt::format("line {} has {}, and x and z are unknown digits{}", tokens.line(),
                                 io::excerpt(token),
                                 token.starts_with("0x") ? ", so a word takes no prefix 0x" : "");
    }
    ++address;
  }

  array.missing = std::ranges::count(is_known, false);
  array.first_missing = std::ranges::find(is_known, false) - is_known.begin();
  array.why_missing =
      array.first_missing == first_unknown ? unknown_text : "the file has no value for it";
  return array;
}

}  // namespace fhegpu::vectors
