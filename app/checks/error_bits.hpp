#pragma once

// Measures the error of a part of a bootstrap in bits, the figure by which papers compare FFTs and
// fixed-point formats. It is only reported: the verdict comes from a Comparison.

#include <algorithm>
#include <cmath>

#include "app/harness/inspection.hpp"

namespace fhegpu::checks {

/// Collects the distances of outputs from their exact values.
class ErrorMeter {
 public:
  void add(std::span<const Word> expected, std::span<const Word> got) {
    for (size_t i = 0; i < expected.size(); ++i) {
      const auto error = static_cast<double>(harness::distance(expected[i], got[i]));
      squares_ += error * error;
      largest_ = std::max(largest_, error);
    }
    count_ += expected.size();
  }

  /// Returns the mean square of the errors, in turns squared.
  [[nodiscard]] double mean_square() const {
    return std::ldexp(squares_ / static_cast<double>(count_), -2 * kWordBits);
  }
  [[nodiscard]] double largest_in_turns() const { return std::ldexp(largest_, -kWordBits); }

  /// Puts the errors and their bound into the case's result, unless this is a further call. A tenth
  /// of a bit is as much as a result may tell of a figure that depends on a user's secret key.
  void report(Word tolerance, int torus_bits, harness::Inspection& inspection) const {
    if (inspection.is_brief()) return;
    const auto bits = [&](double turns) {
      return std::round(10 * std::log2(1 + std::ldexp(turns, torus_bits))) / 10;
    };
    inspection.report(
        harness::ErrorBits{.rms = bits(std::sqrt(mean_square())),
                           .largest = bits(largest_in_turns()),
                           .bound = bits(std::ldexp(static_cast<double>(tolerance), -kWordBits))});
  }

 private:
  double squares_ = 0;
  double largest_ = 0;
  size_t count_ = 0;
};

}  // namespace fhegpu::checks
