#pragma once

#include "app/harness/diff.hpp"

namespace fhegpu::ops {

/// A Comparison of wide words, whose tolerance may be far below 2^-64 turns.
class WideComparison {
 public:
  WideComparison(std::string stage, std::vector<Axis> axes, double tolerance_in_turns)
      : diff_{.stage = std::move(stage), .summary = {}},
        positions_(std::move(axes), 0),
        tolerance_(tolerance_in_turns) {}

  /// `first` is the index of the piece in the output.
  void add(size_t first, std::span<const WideWord> expected, std::span<const WideWord> got);
  /// Throws WrongResult if anything differed.
  void conclude();

 private:
  Diff diff_;
  PatternFinder positions_;
  double tolerance_;
  double largest_error_ = 0;
};

}  // namespace fhegpu::ops
