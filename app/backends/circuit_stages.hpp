#pragma once

#include "app/backends/stages.hpp"

namespace fhegpu {

/// For each round, its sums, a keyswitch and a bootstrap; and then the outputs' sums.
std::vector<Stage> stages_of_rounds(const CircuitTask& task);

/// For a backend that runs a whole circuit in one call. Its set must have no drift.
std::vector<Stage> with_one_circuit_stage(const CircuitTask& task);

}  // namespace fhegpu
