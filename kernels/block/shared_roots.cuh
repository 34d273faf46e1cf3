#pragma once

#include "kernels/math/fourier_tables.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/types/tuned_shape.hpp"

namespace fhegpu::kernels {

/// All 2N roots of unity at N = 2048, in shared memory. The exponents of eight neighbouring slots
/// differ in their top three bits alone; folding those into the bank frees every look-up of
/// conflicts.
class SharedRoots {
 public:
  /// The whole block calls this; a barrier must follow.
  FHEGPU_DEVICE void load(const FourierTables& tables) {
    for (u32 exponent = threadIdx.x; exponent < kCount; exponent += blockDim.x) {
      ptx::copy_async(&roots_[offset(exponent * kRootBytes) / kRootBytes], &tables.root(exponent));
    }
    ptx::commit_copies();
    ptx::await_copies<0>();
  }

  [[nodiscard]] FHEGPU_DEVICE Complex monomial(u32 slot, u32 degree) const {
    // In bytes, which saves a shift in each look-up.
    const u32 exponent = (4 * reverse_bits(slot, kLog2<tuned::kSlots>) + 1) * kRootBytes;
    return *reinterpret_cast<const Complex*>(reinterpret_cast<const char*>(roots_) +
                                             offset(exponent * degree));
  }

 private:
  static constexpr u32 kCount = 2 * tuned::kPolynomialSize;
  static constexpr u32 kRootBytes = sizeof(Complex);

  FHEGPU_DEVICE static u32 offset(u32 bytes) {
    return (bytes ^ (bytes / (kCount / 8) & 7 * kRootBytes)) & (kCount - 1) * kRootBytes;
  }

  Complex roots_[kCount];
};

}  // namespace fhegpu::kernels
