#pragma once

#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/core/companion_shapes.hpp"

namespace fhegpu::kernels::packing {

/// Unpacks the values of a list into the scratch, and bootstraps them from there.
struct Decompression {
  DecompressionShape shape;
  BootstrapPlan bootstrap;

  [[nodiscard]] size_t scratch_bytes() const;
  void run(const BootstrapKey& key, const u64* list, LweOutputs outputs, Scratch scratch,
           StreamView stream) const;
};

}  // namespace fhegpu::kernels::packing
