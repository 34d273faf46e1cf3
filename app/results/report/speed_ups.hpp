#pragma once

#include "app/results/report/formats.hpp"

namespace fhegpu::io::report {

/// The runs that timed at least one case.
std::vector<const NamedRun*> timed_runs(Runs runs);

using SpeedUps = std::map<CaseKey, double>;

/// The time of `other` over the time of `run`, for each case that both timed. A set whose name
/// means other values in each run has none.
SpeedUps speed_ups(const RunResults& run, const RunResults& other);

}  // namespace fhegpu::io::report
