#pragma once

#include "app/harness/operation.hpp"
#include "app/ops/inputs.hpp"

namespace fhegpu::ops {

/// Runs one random step of the blind rotation on a batch, and compares coefficients with the exact
/// product: within a derived bound, or word for word if `product` is exact.
void check_one_step(const SharedKeys& keys, size_t batch, Product product, Inputs& inputs,
                    Inspection& inspection);

}  // namespace fhegpu::ops
