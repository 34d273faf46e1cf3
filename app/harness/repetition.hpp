#pragma once

// Running a job again, and checking that it gives the output that was verified before.

#include "app/harness/call.hpp"

namespace fhegpu {

/// What a job's output is now, to compare later runs with.
class KnownOutput {
 public:
  explicit KnownOutput(const Job& job);

  /// Throws WrongResult if the job's output is another now, or it has written elsewhere.
  void check(const std::string& stage, const Job& job) const;

 private:
  Word digest_;
  /// Only to show where two outputs differ.
  std::vector<std::uint32_t> first_words_;
};

/// Runs two verified calls of one shape in turn, at the same addresses, and checks every output. A
/// result that is left from the previous run, in a cache or in scratch, is then the wrong one.
class Alternation {
 public:
  /// `first` must have run last, and must outlive this. `other` is run and checked here.
  Alternation(const Call& first, std::unique_ptr<Case> other, Inspection& inspection);

  // Each throws WrongResult.
  void run(const std::string& stage);
  /// Returns milliseconds.
  double time(TimingMethod method);

 private:
  [[nodiscard]] const Call& call(size_t turn) const { return turn % 2 == 0 ? first_ : second_; }
  void end_turn(const std::string& stage);

  Inspection& inspection_;
  const Call& first_;
  KnownOutput first_output_;
  Call second_;
  KnownOutput second_output_;
  size_t turn_ = 0;
};

}  // namespace fhegpu
