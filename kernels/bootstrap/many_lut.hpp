#pragma once

#include "kernels/bootstrap/bootstrap.hpp"

namespace fhegpu::kernels {

/// Rotates into the scratch with any kernel, and extracts from there. Function f of item i is
/// extracted at coefficient f * stride, and is output f * count + i.
struct ManyLut {
  BootstrapPlan rotation;
  u32 functions;
  u32 stride;

  [[nodiscard]] size_t scratch_bytes() const;
  void run(const BootstrapKey& key, const BootstrapInputs& inputs, LweOutputs outputs,
           Scratch scratch, StreamView stream) const;
};

}  // namespace fhegpu::kernels
