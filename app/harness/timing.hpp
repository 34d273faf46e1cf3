#pragma once

#include "app/harness/result.hpp"

namespace fhegpu {

/// How to sample, and when to stop.
struct SamplingRule {
  TimingMethod method{};
  double warm_up_ms = 20;  ///< Clocks may have dropped while the result was checked.
  size_t fewest = 3;
  size_t enough = 10;  ///< From here on, a steady median ends it early.
  size_t most = 200;
  double time_limit_ms = 500;
  double steady_error = 0.002;  ///< The median's relative standard error.
};

/// Times a job that has already run once, so that no sample pays for loading a kernel.
Timing measure(Job& job, const Device& device, Work work, const SamplingRule& rule = {});

}  // namespace fhegpu
