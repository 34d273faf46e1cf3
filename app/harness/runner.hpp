#pragma once

#include <map>

#include "app/harness/ceilings.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu {

struct PlannedCase {
  const Operation* operation;
  CaseId id;
  SharedKeys keys;
  std::string variant;  ///< Empty leaves it to the backend.
  bool asked_for;       ///< By name, so that skipping it is a failure.
  std::string replay;
};

struct RunSettings {
  Purpose purpose;
  Seed seed;
  TimingMethod method{};
  /// A benchmark then runs each case once and times nothing, to leave a profiler one run to see.
  bool profile = false;
  bool keep_evidence = false;
};

/// Checks cases on a backend and, for a benchmark, times those that are right.
class Runner {
 public:
  /// With a `baseline` backend, timed cases also get its speed.
  Runner(Backend& backend, RunSettings settings, Backend* baseline = nullptr);

  CaseResult run(const PlannedCase& planned);

  /// The result of a case that has not run.
  [[nodiscard]] CaseResult blank_result(const PlannedCase& planned) const;

 private:
  void check_and_time(const PlannedCase& planned, CaseResult& result);
  void check(Case& subject, Job& job, const CaseId& id, Inspection& inspection) const;
  Timing time(const Case& subject, Job& job, const PlannedCase& planned, Overheads overheads);
  std::optional<CpuBaseline> baseline_for(const PlannedCase& planned);

  Backend& backend_;
  RunSettings settings_;
  Backend* baseline_;
  std::optional<size_t> free_bytes_at_start_;
  Ceilings ceilings_;
  std::map<CaseId, double> baseline_speeds_;
};

}  // namespace fhegpu
