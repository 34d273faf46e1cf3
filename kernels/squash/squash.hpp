#pragma once

#include "kernels/bootstrap/arguments.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/squash/plan.hpp"

namespace fhegpu::kernels::squashing {

/// Transforms `count` GGSWs of wide words into the order of a Layout, whatever SlotOrder the target
/// names. It takes as much scratch as they fill there, which is less than to_fourier() takes.
void transform_key(const Layout& layout, const u64* source, size_t count,
                   const BootstrapKey& target, Scratch scratch, StreamView stream);

/// The blind rotation of tables of wide words.
void rotate(const Plan& plan, const BootstrapKey& key, LweInputs inputs, GlweInputs tables,
            const BootstrapOutputs& outputs, Scratch scratch, StreamView stream);

/// The same with the identity's table.
void squash(const Plan& plan, const BootstrapKey& key, LweInputs inputs, LweOutputs outputs,
            Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels::squashing
