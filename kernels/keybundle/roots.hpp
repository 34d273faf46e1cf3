#pragma once

#include "kernels/core/tuned_shape.hpp"

namespace fhegpu::kernels {

/// Whether the blocks that write `count` ciphertexts' FFT keybundles first copy the roots of unity
/// to shared memory. That table has one size, and pays off only for several ciphertexts.
constexpr bool bundles_with_shared_roots(u32 slots, size_t count) {
  return slots == tuned::kSlots && count >= 8;
}

}  // namespace fhegpu::kernels
