#pragma once

#include <map>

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

/// Checks cases on a backend and, for a benchmark, times those that are right.
class Runner {
 public:
  /// With a `baseline` backend, timed cases also get its speed.
  Runner(Backend& backend, Purpose purpose, Seed seed, Backend* baseline = nullptr)
      : backend_(backend), purpose_(purpose), seed_(seed), baseline_(baseline) {}

  CaseResult run(const PlannedCase& planned);

 private:
  void check_and_time(const PlannedCase& planned, CaseResult& result);
  std::optional<CpuBaseline> baseline_for(const PlannedCase& planned);

  Backend& backend_;
  Purpose purpose_;
  Seed seed_;
  Backend* baseline_;
  std::map<CaseId, double> baseline_speeds_;
};

}  // namespace fhegpu
