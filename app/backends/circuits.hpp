#pragma once

// The library builds the circuits that every backend runs. Their results are judged by plain
// integers, which owe nothing to it.

#include "app/model/parameters.hpp"
#include "kernels/circuit/circuit.hpp"

namespace fhegpu {

namespace circuit = kernels::circuit;

/// Throws Unsupported, with the reason, if the set cannot run it.
circuit::Circuit build_circuit(const Parameters& set, const fhegpu_circuit& request);

}  // namespace fhegpu
