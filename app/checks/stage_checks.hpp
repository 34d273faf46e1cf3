#pragma once

// Checks of single stages of a programmable bootstrap (PBS), each of which the backend runs by
// itself. They find faults that the final phase hides, and say where a wrong bootstrap goes wrong.
// Each throws WrongResult on a mismatch, and checks nothing if the backend cannot run its stage.
//
// The stages before the blind rotation are integer arithmetic, so they are compared word for word
// with the reference and cannot raise a false alarm. step_check.hpp has the check of the
// rotation's steps.

#include "app/checks/inputs.hpp"
#include "app/checks/phase_check.hpp"
#include "app/harness/diff.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu::checks {

/// Runs the keyswitch of `inputs` and compares it with `expected`. This catches any wrong digit,
/// key row or sign. If the outputs fit another convention for the digits, the failure says so.
void check_keyswitch(const SharedKeys& keys, const LweList& inputs, const LweList& expected,
                     harness::Inspection& inspection);
/// Runs the drift technique, which adds to each input the encryption of zero that makes its modulus
/// switch error small, and compares the result with `expected`. This catches a wrong choice among
/// those encryptions, which leaves the message as it was and so shows in no decryption.
void check_drift_reduction(const backends::DriftTask& task, const LweList& expected,
                           harness::Inspection& inspection);
/// Runs the modulus switch of the sample's inputs and compares its degrees with the reference's.
/// This catches a wrong rounding, also at a tie. If the set has the drift technique, that stage is
/// checked first.
void check_modulus_switch(const BootstrapSample& sample, harness::Inspection& inspection);

/// The counterpart of harness::Comparison for 128-bit words. Its tolerance is a double, in turns,
/// because it may be far below 2^-64 turns, the least that a 64-bit word can express.
class Comparison128 {
 public:
  Comparison128(std::string stage, std::vector<harness::Axis> axes, double tolerance_in_turns)
      : diff_{.stage = std::move(stage), .summary = {}},
        positions_(std::move(axes), 0),
        tolerance_(tolerance_in_turns) {}

  /// Compares a stretch of the output, whose first word has the index `first`.
  void add(size_t first, std::span<const Torus128> expected, std::span<const Torus128> got);
  /// Throws WrongResult if anything differed.
  void conclude();

 private:
  harness::Diff diff_;
  harness::PatternFinder positions_;
  double tolerance_;
  double largest_error_ = 0;
};

}  // namespace fhegpu::checks
