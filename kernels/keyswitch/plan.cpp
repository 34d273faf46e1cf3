// Chooses the keyswitch's product kernel, its chunk size and its split of the depth. plan.hpp
// defines the terms.

#include "kernels/keyswitch/plan.hpp"

#include <algorithm>
#include <limits>

#include "kernels/core/scratch.hpp"

namespace fhegpu::kernels::keyswitch {
namespace {

/// The limit on the scratch for one chunk's digits. A larger batch takes several launches.
constexpr size_t kMostDigitBytes = size_t{256} << 20;
/// The cost of starting a thread block and adding its sums to the outputs, in units of the time
/// that its main loop takes for one slice.
constexpr size_t kBlockOverhead = 8;

/// Returns the most slices that a signed 32-bit sum can take. A slice adds 64 products, each of a
/// key byte of at most 255 and a digit byte whose magnitude is at most 2^(min(B, 8) - 1), for base
/// 2^B.
u32 most_slices_without_overflow(const KeyswitchShape& shape) {
  const u32 largest_digit_byte = 1U << (std::min(shape.keyswitch.base_log, 8) - 1);
  return std::numeric_limits<i32>::max() /
         (255 * largest_digit_byte * KeyswitchLayout::kSliceDepth);
}

/// Returns the slices per thread block with which the product is predicted to end soonest. `tiles`
/// counts the pairs of a batch tile and a key tile, and `wave` the blocks that the GPU runs at
/// once; the wgmma kernel counts both in clusters. More splits of the depth fill the last wave
/// better, but each pays kBlockOverhead.
u32 best_slices_per_block(const KeyswitchLayout& layout, size_t tiles, size_t wave) {
  const size_t fewest = ceil_div(layout.slices(), most_slices_without_overflow(layout.shape));
  size_t best = 0;
  size_t best_cost = std::numeric_limits<size_t>::max();
  for (size_t splits = fewest; splits <= fewest + wave; ++splits) {
    const size_t slices = ceil_div(layout.slices(), splits);
    const size_t cost = ceil_div(tiles * splits, wave) * (slices + kBlockOverhead);
    if (cost < best_cost) {
      best = slices;
      best_cost = cost;
    }
  }
  return static_cast<u32>(best);
}

/// Returns the index in kKeyswitchTiles of the product kernel for a batch of this size.
int fastest_tile(size_t batch, const DeviceLimits& device) {
  const auto [small, medium, large, warpgroup_tile] = kKeyswitchTiles;
  if (batch <= small) return 0;
  if (batch <= size_t{2} * medium) return 1;
  // wgmma takes about two thirds of mma.sync's time for each column, but it pads the batch to a
  // larger multiple. It gains if two thirds of its padded batch is less than the other's.
  const bool gains = 2 * round_up(batch, size_t{warpgroup_tile} * kWarpgroupTileBlocks) <
                     3 * round_up(batch, large);
  return device.compute_capability == 90 && gains ? kWarpgroupTile : 2;
}

}  // namespace

KeyswitchPlan plan_keyswitch(const KeyswitchShape& shape, size_t batch,
                             const DeviceLimits& device) {
  const KeyswitchLayout layout{shape};
  KeyswitchPlan plan{.shape = shape, .batch = batch, .tile = fastest_tile(batch, device)};
  if (ring_bytes(kLongRing, kKeyswitchTiles[plan.tile]) > device.shared_bytes_per_block) {
    plan.buffers = kShortRing;
  }
  const u32 tile = plan.cluster_ciphertexts();

  // A chunk is as many clusters' ciphertexts as have room for their digits, and at least one's.
  const size_t digit_bytes = size_t{layout.slices()} * KeyswitchLayout::kSliceDepth;
  const size_t room = std::min(kMostDigitBytes, device.free_bytes / 2) / digit_bytes / tile;
  const size_t batch_tiles = std::max<size_t>(1, std::min(room, ceil_div(batch, tile)));
  // Two thread blocks of either of the two smallest kernels share a multiprocessor, but 64 KiB
  // of shared memory do not hold even two short rings.
  const size_t together = plan.tile < 2 && plan.buffers == kLongRing ? 2 : 1;
  const size_t wave =
      std::max<size_t>(1, device.multiprocessors * together / plan.cluster_blocks());
  plan.chunk = static_cast<u32>(batch_tiles * tile);
  plan.slices_per_block = best_slices_per_block(layout, batch_tiles * layout.key_tiles(), wave);
  plan.scratch_bytes = Scratch::bytes_for<u8>(batch_tiles * tile * digit_bytes);
  return plan;
}

}  // namespace fhegpu::kernels::keyswitch
