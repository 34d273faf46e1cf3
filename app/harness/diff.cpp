#include "app/harness/diff.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/backends/backend.hpp"

namespace fhegpu {

template <class Value>
void Comparison::add_values(size_t first, std::span<const Value> expected,
                            std::span<const Value> got) {
  diff_.compared += expected.size();
  if (std::equal(expected.begin(), expected.end(), got.begin())) return;
  const auto text = [](Value value) { return fmt::format("0x{:0{}x}", value, 2 * sizeof(Value)); };
  for (size_t i = 0; i < expected.size(); ++i) {
    const Word error = std::min<Value>(got[i] - expected[i], expected[i] - got[i]);
    if (error <= tolerance_) continue;
    ++diff_.differing;
    unwritten_ += got[i] == kPoisoned<Value> ? 1 : 0;
    largest_error_ = std::max(largest_error_, error);
    if (diff_.first.size() < Diff::kShown) {
      diff_.first.push_back({position(first + i), text(expected[i]), text(got[i])});
    }
  }
}

void Comparison::add(size_t first, std::span<const Word> expected, std::span<const Word> got) {
  add_values(first, expected, got);
}

void Comparison::add(size_t first, std::span<const std::uint32_t> expected,
                     std::span<const std::uint32_t> got) {
  add_values(first, expected, got);
}

std::string Comparison::position(size_t index) const {
  std::vector<std::string> parts(axes_.size());
  for (size_t axis = axes_.size() - 1; axis > 0; index /= axes_[axis--].size) {
    parts[axis] = fmt::format("{} {}", axes_[axis].name, index % axes_[axis].size);
  }
  parts[0] = fmt::format("{} {}", axes_[0].name, index);
  return fmt::to_string(fmt::join(parts, ", "));
}

void Comparison::conclude() {
  if (diff_.differing == 0) return;
  diff_.summary = fmt::format("{} of {} words differ", diff_.differing, diff_.compared);
  if (tolerance_ > 0) {
    const auto log2_turns = [](Word error) { return std::log2(error) - kWordBits; };
    diff_.summary += fmt::format(", by up to 2^{:.1f} against a bound of 2^{:.1f}",
                                 log2_turns(largest_error_), log2_turns(tolerance_));
  }
  if (unwritten_ > 0) diff_.summary += fmt::format("; {} were never written", unwritten_);
  throw WrongResult(diff_);
}

}  // namespace fhegpu
