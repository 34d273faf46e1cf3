#include "app/params/spelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace fhegpu::io {
namespace {

/// Levenshtein's distance, ignoring letter case.
std::size_t edit_distance(std::string_view first, std::string_view second) {
  const std::string from = upper_case(first);
  const std::string to = upper_case(second);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  return result;
}

std::string_view nearest(std::string_view word, const Names& candidates) {
  constexpr std::size_t kLongest = 128;  // Bounds the work; no real name is as long.
  return std::ranges::min(candidates, {}, [&](std::string_view candidate) {
    return edit_distance(word.substr(0, kLongest), candidate);
  });
}

std::optional<std::string_view> intended(std::string_view word, const Names& candidates) {
  const std::string_view best = nearest(word, candidates);
  if (edit_distance(word, best) > std::max<std::size_t>(2, best.size() / 4)) return std::nullopt;
  return best;
}

}  // namespace fhegpu::io
