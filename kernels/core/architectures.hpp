#pragma once

// What a planner may assume of each architecture, for planning on one card as for another.

#include <algorithm>
#include <array>

#include "kernels/core/device_limits.hpp"
#include "kernels/core/error.hpp"

namespace fhegpu::kernels {

struct Architecture {
  int compute_capability;
  size_t shared_kib_per_block;
  bool has_little_fp64;
};

/// From the tables of compute capabilities and of instruction throughput in NVIDIA's CUDA guides.
inline constexpr std::array<Architecture, 7> kArchitectures{{{80, 163, false},
                                                             {86, 99, true},
                                                             {87, 163, true},
                                                             {89, 99, true},
                                                             {90, 227, false},
                                                             {100, 227, false},
                                                             {120, 99, true}}};

/// The limits of a card that has the other architecture, but as many multiprocessors and as much
/// memory. Throws InvalidArgument if that is unknown, and NoKernel if the card cannot stand in.
inline DeviceLimits planned_for(DeviceLimits card, int compute_capability) {
  const auto found =
      std::ranges::find(kArchitectures, compute_capability, &Architecture::compute_capability);
  if (found == kArchitectures.end()) {
    std::string known;
    for (const Architecture& other : kArchitectures) {
      known.append(" ").append(std::to_string(other.compute_capability));
    }
    throw InvalidArgument("compute_capability: is ", compute_capability, "; expected one of",
                          known);
  }
  const size_t shared_bytes = found->shared_kib_per_block * 1024;
  if (compute_capability == 90 && card.compute_capability != 90) {
    throw NoKernel("plans for sm_90 use instructions that this sm_", card.compute_capability,
                   " GPU lacks");
  }
  if (shared_bytes > card.shared_bytes_per_block) {
    throw NoKernel("plans for sm_", compute_capability, " use up to ", found->shared_kib_per_block,
                   " KiB of shared memory, and this GPU has ", card.shared_bytes_per_block / 1024);
  }
  card.compute_capability = compute_capability;
  card.shared_bytes_per_block = shared_bytes;
  card.has_little_fp64 = found->has_little_fp64;
  return card;
}

}  // namespace fhegpu::kernels
