#pragma once

#include <map>

#include "app/harness/call_sequence.hpp"
#include "app/harness/ceilings.hpp"
#include "app/harness/host_baseline.hpp"

namespace fhegpu {

struct RunSettings {
  Purpose purpose;
  Seed seed;
  TimingMethod method{};
  /// A benchmark then runs each case once and times nothing, to leave a profiler one run to see.
  bool profile = false;
  bool keep_arrays = false;
  /// Gets a failed result before its cause is looked for, which a plugin may not survive.
  std::function<void(const CaseResult&)> on_failure{};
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
  Inspection inspection_of(const PlannedCase& planned, CaseResult& result) const;
  Timing time(const PlannedCase& planned, const Call& first, Overheads overheads,
              Inspection& inspection);

  Backend& backend_;
  RunSettings settings_;
  HostBaseline baseline_;
  std::optional<size_t> free_bytes_at_start_;
  Ceilings ceilings_;
  CallSequence calls_;
};

}  // namespace fhegpu
