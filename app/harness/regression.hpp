#pragma once

#include "app/harness/run_results.hpp"

namespace fhegpu {

/// Those that fail the gate come last.
enum class Verdict : std::uint8_t {
  kSame,
  kFaster,
  kUnclear,  ///< Some samples are slower, but too few to show that the median is.
  kNew,
  kNotRun,
  kUnsteady,  ///< Its samples are too far apart to be a baseline.
  kLarger,    ///< It takes more memory.
  kSlower,
  kMissing,
  kError,  ///< The backend crashed, failed or refused, in a case that the baseline did not run.
  kNoisier,
  kWrong,
};

const char* verdict_name(Verdict verdict);

inline bool fails_the_gate(Verdict verdict) { return verdict >= Verdict::kUnsteady; }

/// Thresholds are fractions of the baseline's figure.
struct GateRules {
  double threshold;
  /// Without one, growth in memory is reported and does not fail.
  std::optional<double> memory_threshold{};
  /// Whether the current run must be fit to become a baseline.
  bool require_steady = false;
};

/// How one case fared. It points into the two runs.
struct Finding {
  CaseKey key;
  const CaseResult* baseline;
  const CaseResult* current;
  Verdict verdict = Verdict::kSame;
  /// What led to the verdict, and then whatever else got worse.
  std::vector<std::string> remarks{};

  /// The remarks as one line.
  [[nodiscard]] std::string reason() const;
  /// The current median over the baseline's, if both were timed.
  [[nodiscard]] std::optional<double> time_ratio() const;
};

/// Two runs, which must outlive it, and a finding for every case of either.
struct RunComparison {
  const RunResults& baseline;
  const RunResults& current;
  GateRules rules;
  std::vector<Finding> findings;

  [[nodiscard]] bool passed() const;
};

RunComparison compare_runs(const RunResults& baseline, const RunResults& current,
                           const GateRules& rules);

/// The current run, with the cases that failed on their times alone counted as unfinished. Resuming
/// it measures only those again.
RunResults run_to_remeasure(const RunComparison& comparison);

}  // namespace fhegpu
