#pragma once

#include "app/backends/job.hpp"

namespace fhegpu {

/// Forms a circuit's sums for a backend, so that it needs only a keyswitch and a bootstrap. The
/// reference uses this too, so it shares no code with the library's. Throws Unsupported unless the
/// arrays are in host memory.
Launch plan_combination(const CombinationStage& stage, JobArrays& arrays);

}  // namespace fhegpu
