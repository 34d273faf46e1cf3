#pragma once

#include "app/harness/run_results.hpp"

namespace fhegpu {

/// Those that fail the gate come last.
enum class Verdict : std::uint8_t {
  kSame,
  kFaster,
  kUnclear,  ///< The median is past the threshold, but the samples do not bear that out.
  kNew,
  kNotRun,
  kSlower,
  kMissing,
  kNoisier,
  kWrong,
};

const char* verdict_name(Verdict verdict);

inline bool fails_the_gate(Verdict verdict) { return verdict >= Verdict::kSlower; }

/// How one case fared. It points into the two runs.
struct Finding {
  CaseKey key;
  const CaseResult* baseline;
  const CaseResult* current;
  Verdict verdict = Verdict::kSame;
  std::string reason{};

  /// The current median over the baseline's, if both were timed.
  [[nodiscard]] std::optional<double> time_ratio() const;
};

/// A finding for every case of either run. `threshold` is a fraction of the baseline's time.
std::vector<Finding> compare_runs(const RunResults& baseline, const RunResults& current,
                                  double threshold);

}  // namespace fhegpu
