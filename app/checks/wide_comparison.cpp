#include "app/checks/wide_comparison.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace fhegpu::ops {

void WideComparison::add(size_t first, std::span<const WideWord> expected,
                         std::span<const WideWord> got) {
  const auto text = [](WideWord word) { return fmt::format("0x{:032x}", word); };
  diff_.compared += expected.size();
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(to_turns(got[i] - expected[i]));
    if (error <= tolerance_) continue;
    ++diff_.differing;
    largest_error_ = std::max(largest_error_, error);
    if (diff_.first.size() < Diff::kShown) {
      diff_.first.push_back({positions_.position(first + i), text(expected[i]), text(got[i])});
    }
  }
}

void WideComparison::conclude() {
  if (diff_.differing == 0) return;
  diff_.summary =
      fmt::format("{} of {} words differ, by up to 2^{:.1f} against a bound of {}", diff_.differing,
                  diff_.compared, std::log2(largest_error_),
                  tolerance_ == 0 ? "0" : fmt::format("2^{:.1f}", std::log2(tolerance_)));
  throw WrongResult(std::move(diff_));
}

}  // namespace fhegpu::ops
