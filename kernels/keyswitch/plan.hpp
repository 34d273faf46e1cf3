#pragma once

#include "kernels/core/device_limits.hpp"
#include "kernels/keyswitch/layout.hpp"

namespace fhegpu::kernels {

/// The ciphertexts that a block of each product kernel takes.
inline constexpr u32 kKeyswitchTiles[] = {8, 32, 128, 192};
/// The last kernel uses wgmma, and runs in clusters.
inline constexpr int kWarpgroupTile = 3;
inline constexpr u32 kWarpgroupTileBlocks = 2;

struct KeyswitchPlan {
  KeyswitchShape shape;
  size_t batch;
  u32 chunk = 0;  ///< Ciphertexts a launch; it bounds the scratch.
  int tile;       ///< An index into kKeyswitchTiles.
  /// A block sums this much of the depth. Less than all of it fills the GPU at small batches, and
  /// keeps 32-bit sums from overflowing.
  u32 slices_per_block = 0;
  size_t scratch_bytes = 0;
  /// For a key of 32-bit words and outputs of 64-bit ones. These then get their sums as signed
  /// integers, with the carries that the torus would drop.
  bool keeps_carries = false;

  [[nodiscard]] u32 cluster_blocks() const {
    return tile == kWarpgroupTile ? kWarpgroupTileBlocks : 1;
  }
  [[nodiscard]] u32 cluster_ciphertexts() const { return cluster_blocks() * kKeyswitchTiles[tile]; }
  [[nodiscard]] size_t product_blocks(size_t count) const {
    const KeyswitchLayout layout{shape};
    return ceil_div(count, cluster_ciphertexts()) * cluster_blocks() * layout.key_tiles() *
           ceil_div(layout.slices(), slices_per_block);
  }
};

KeyswitchPlan plan_keyswitch(const KeyswitchShape& shape, size_t batch, const DeviceLimits& device);

}  // namespace fhegpu::kernels
