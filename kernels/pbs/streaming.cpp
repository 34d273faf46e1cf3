#include "kernels/pbs/streaming.hpp"

#include <algorithm>

#include "kernels/types/tuned_shape.hpp"

namespace fhegpu::kernels {
namespace {

constexpr u32 kGroup = tuned::kBundledCiphertexts;

// Shares of the multiprocessors. Clusters need spare ones, as both blocks must fit in one GPC.
constexpr double kMostRotatingAlone = 0.55;
constexpr double kMostRotatingInClusters = 0.5;
constexpr double kWritingForClusters = 0.435;

// Just enough to keep up with blocks that rotate alone: bundles written too early leave L2 before
// they are read. An odd total deals every writer the larger and the smaller parts in turn.
constexpr u32 kWritersPerGroup = 10;
constexpr u32 kSpareWriters = 3;

}  // namespace

size_t most_streamed(RotationKernel kernel, u32 multiprocessors) {
  const u32 blocks = blocks_per_ciphertext(kernel);
  const double share = blocks == 1 ? kMostRotatingAlone : kMostRotatingInClusters;
  return static_cast<size_t>(share * multiprocessors) / blocks / kGroup * kGroup;
}

size_t streamed_wave(RotationKernel kernel, size_t count, u32 multiprocessors) {
  const size_t groups = std::max<size_t>(1, ceil_div(count, kGroup));
  const size_t most_groups = std::max<size_t>(1, most_streamed(kernel, multiprocessors) / kGroup);
  return ceil_div(groups, ceil_div(groups, most_groups)) * kGroup;
}

u32 streaming_blocks(RotationKernel kernel, u32 count, u32 multiprocessors) {
  const u32 blocks = blocks_per_ciphertext(kernel);
  const auto wanted =
      blocks == 1 ? static_cast<u32>(ceil_div(count, kGroup)) * kWritersPerGroup + kSpareWriters
                  : static_cast<u32>(kWritingForClusters * multiprocessors);
  const u32 rotating = std::min(blocks * count, multiprocessors);
  return std::max(1U, std::min(wanted, multiprocessors - rotating));
}

}  // namespace fhegpu::kernels
