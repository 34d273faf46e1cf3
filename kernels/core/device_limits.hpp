#pragma once

// What the planners know of a GPU, and of the kernels that are tuned for one shape. The planners
// are host code that needs no CUDA, so they see a device only as a DeviceLimits. That also lets one
// card run the plans that another architecture would get.

#include <array>
#include <span>
#include <string_view>

#include "kernels/core/error.hpp"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// The bytes of a multiprocessor's shared memory that CUDA keeps for itself, for each thread block.
inline constexpr size_t kReservedSharedBytes = 1024;
/// The 32-bit registers of a multiprocessor, and the 32-bit multiply-adds that it does in a cycle.
/// Both are the same on every supported architecture.
inline constexpr u32 kRegistersPerMultiprocessor = 65536;
inline constexpr u32 kIntegerLanes = 64;
/// The most thread blocks that any GPU allows in a cluster.
inline constexpr u32 kMostClusterBlocks = 16;
inline constexpr int kOldestComputeCapability = 75;

/// All that planners know of a device.
struct DeviceLimits {
  int compute_capability;  ///< 90 for 9.0.
  u32 multiprocessors;
  size_t shared_bytes_per_block;
  size_t l2_bytes;
  size_t free_bytes;  ///< Memory that scratch may take.
  /// Whether the GPU drives a display, whose watchdog ends any kernel that runs for some seconds.
  bool has_watchdog = false;
  u32 threads_per_multiprocessor;
  u32 fp64_lanes;  ///< The FP64 multiply-adds that a multiprocessor does in a cycle.
  double cycles_per_microsecond;
  double memory_bytes_per_microsecond;
  /// The clusters of 2, 4, 8 and 16 thread blocks that run at once, with a multiprocessor for each
  /// block. A cluster must lie within one GPC, so large ones leave some multiprocessors idle.
  std::array<u32, kLog2<kMostClusterBlocks>> cluster_counts{};

  /// Returns how many clusters of that size run at once. A size of 1 stands for single blocks.
  [[nodiscard]] u32 clusters(u32 cluster_blocks) const {
    return cluster_blocks == 1 ? multiprocessors : cluster_counts[exact_log2(cluster_blocks) - 1];
  }
  /// Returns whether the GPU has clusters, and with them bulk copies and dependent launches.
  [[nodiscard]] bool has_clusters() const { return clusters(2) > 0; }
};

/// A GPU that can be planned for without having it.
struct Card {
  std::string_view name;
  DeviceLimits limits;
};

std::span<const Card> known_cards();

/// Returns the card of that name or, for an architecture such as "sm_89", the first that has it.
/// Throws InvalidArgument, which lists the names, if there is none.
const Card& card_named(std::string_view name);

/// Returns the limits with which `gpu` runs the plans of `target`. An architecture such as "sm_89"
/// changes only what a multiprocessor has. A card's name also brings its rates, and its number of
/// multiprocessors if `gpu` has as many. Throws NoKernel if `gpu` could not run those plans.
DeviceLimits planned_for(const DeviceLimits& gpu, std::string_view target);

}  // namespace fhegpu::kernels

// The sizes of the throughput and the latency kernels, which are tuned for k = 1 and N = 2048. The
// kernels and their planners both need them.
namespace fhegpu::kernels::tuned {

inline constexpr u32 kGlweSize = 2;
inline constexpr u32 kPolynomialSize = 2048;
inline constexpr u32 kSlots = kPolynomialSize / 2;

/// A group is the four warps that transform the polynomials of one or two ciphertexts together.
inline constexpr u32 kGroupThreads = 128;

/// Tensor cores form the keybundles of keys with this grouping factor and one level, for this many
/// ciphertexts at a time.
inline constexpr u32 kGrouping = 4;
inline constexpr u32 kBundledCiphertexts = 8;

/// The most shared memory that a thread block of any tuned kernel takes.
inline constexpr size_t kSharedBytes = size_t{226} * 1024;

}  // namespace fhegpu::kernels::tuned
