#pragma once

#include "kernels/core/ciphertexts.hpp"
#include "kernels/core/companion_shapes.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Exact: each candidate's doubles are summed in index order.
void reduce_drift(const DriftShape& shape, const u64* zeros, LweInputs inputs, size_t count,
                  LweOutputs outputs, StreamView stream);

}  // namespace fhegpu::kernels
