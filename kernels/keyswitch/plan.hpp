#pragma once

#include "kernels/core/device_limits.hpp"
#include "kernels/keyswitch/layout.hpp"

namespace fhegpu::kernels {

/// The ciphertexts that a block of each product kernel takes.
inline constexpr u32 kKeyswitchTiles[] = {8, 32, 128};

struct KeyswitchPlan {
  KeyswitchShape shape;
  size_t batch;
  u32 chunk;  ///< Ciphertexts a launch; it bounds the scratch.
  int tile;   ///< An index into kKeyswitchTiles.
  /// A block sums this much of the depth. Less than all of it fills the GPU at small batches, and
  /// keeps 32-bit sums from overflowing.
  u32 slices_per_block;
  size_t scratch_bytes;
};

KeyswitchPlan plan_keyswitch(const KeyswitchShape& shape, size_t batch, const DeviceLimits& device);

}  // namespace fhegpu::kernels
