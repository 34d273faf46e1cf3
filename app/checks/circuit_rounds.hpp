#pragma once

#include "app/harness/inspection.hpp"

namespace fhegpu::ops {

/// Throws WrongResult at the first round with a wire whose phase is not that of its value in the
/// clear. `values` has the input blocks of each instance. The job has run the task, and is run
/// again round by round only if it does not show its wires. The search ends at a round whose sums
/// are so noisy that a correct lookup could give a wrong value.
void find_first_wrong_round(const CircuitTask& task, const Job& job,
                            std::span<const std::vector<Word>> values, Inspection& inspection);

}  // namespace fhegpu::ops
