#pragma once

// Plans a circuit for the library's C interface. circuit.cpp defines the plan.

#include "kernels/api/plan.hpp"
#include "kernels/circuit/circuit.hpp"

namespace fhegpu::kernels::circuit {

/// Returns a new plan for fhegpu_run_circuit(). The arguments after the first are a caller's, as
/// fhegpu_plan_built_circuit() describes them.
std::unique_ptr<KeyedPlan> new_plan(Circuit circuit, const fhegpu_context* context,
                                    const fhegpu_parameter_set* set, size_t count,
                                    size_t wire_bytes, const fhegpu_plan_options* options);

}  // namespace fhegpu::kernels::circuit
