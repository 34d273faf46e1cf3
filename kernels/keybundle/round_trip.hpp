#pragma once

#include "kernels/bootstrap/arguments.hpp"
#include "kernels/core/scratch.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Forms keybundles in the Fourier domain with the kernels that a bootstrap uses, and transforms
/// them back to coefficients, where they can be checked. The key has one limb.
struct KeybundleRoundTrip {
  BootstrapShape shape;
  u32 count;
  u32 multiprocessors;

  [[nodiscard]] size_t scratch_bytes() const;
  void run(const BootstrapKey& key, LweInputs inputs, u64* bundles, Scratch scratch,
           StreamView stream) const;
};

}  // namespace fhegpu::kernels
