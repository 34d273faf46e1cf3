#pragma once

#include "kernels/bootstrap/arguments.hpp"
#include "kernels/bootstrap/plan.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Queues the modulus switch, the blind rotation and, for LWE outputs, the sample extraction of the
/// batch that `plan` is for. The key is in the plan's form, and the outputs overlap no input.
void bootstrap(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
               const BootstrapOutputs& outputs, Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
