#pragma once

#include "app/harness/result.hpp"

namespace fhegpu {

/// How to sample, and when to stop.
struct SamplingRule {
  double warm_up_ms = 20;  ///< Clocks may have dropped while the result was checked.
  size_t fewest = 3;
  size_t enough = 10;  ///< From here on, a steady median ends it early.
  size_t most = 200;
  double time_limit_ms = 500;
  double steady_error = 0.002;  ///< The median's relative standard error.
};

/// Each call of `sample` runs the work once, and returns its milliseconds.
Timing measure(const std::function<double()>& sample, const Device& device, Work work,
               const SamplingRule& rule = {});

}  // namespace fhegpu
