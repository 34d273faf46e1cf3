#pragma once

#include "app/checks/inputs.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu::ops {

struct StepCheck {
  SharedKeys keys;
  size_t step;
  size_t batch;
  Product product;
  size_t compared;  ///< Ciphertexts, at most.
};

/// Runs one step of the blind rotation on a batch, and compares coefficients with the exact
/// product: within a derived bound, or word for word if the product is exact. Returns false if the
/// backend cannot run a step alone.
bool check_step(const StepCheck& check, Inputs& inputs, Inspection& inspection);
/// The same with the squashing key.
bool check_wide_step(const StepCheck& check, Inputs& inputs, Inspection& inspection);

}  // namespace fhegpu::ops
