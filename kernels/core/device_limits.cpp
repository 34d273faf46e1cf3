// The table of known cards. Their limits are from the tables of compute capabilities and of
// instruction throughput in NVIDIA's CUDA guides, and from each card's data sheet. The clock is the
// highest boost clock, as the driver reports it. The H100's clusters are as counted on one such
// card, and the other cards' are estimates.

#include "kernels/core/device_limits.hpp"

#include <algorithm>
#include <string>

namespace fhegpu::kernels {
namespace {

/// Makes a row of the table, whose sizes are in KiB, MiB and GiB, and whose rates are in MHz and
/// GB/s.
constexpr Card card(std::string_view name, int compute_capability, u32 multiprocessors,
                    size_t shared_kib, size_t l2_mib, size_t memory_gib, u32 threads,
                    u32 fp64_lanes, double clock_mhz, double memory_gb_per_second,
                    decltype(DeviceLimits::cluster_counts) cluster_counts = {}) {
  return {name,
          {.compute_capability = compute_capability,
           .multiprocessors = multiprocessors,
           .shared_bytes_per_block = shared_kib << 10,
           .l2_bytes = l2_mib << 20,
           .free_bytes = memory_gib << 30,
           .threads_per_multiprocessor = threads,
           .fp64_lanes = fp64_lanes,
           .cycles_per_microsecond = clock_mhz,
           .memory_bytes_per_microsecond = memory_gb_per_second * 1e3,
           .cluster_counts = cluster_counts}};
}

// clang-format off
constexpr std::array kCards{
    //   name       arch  SMs shared   L2 memory threads FP64 clock  GB/s  clusters
    card("t4",        75,  40,    64,   4,    15,   1024,   2, 1590,  320),
    card("a100",      80, 108,   163,  40,    79,   2048,  32, 1410, 2039),
    card("rtx3090",   86,  82,    99,   6,    23,   1536,   2, 1695,  936),
    card("orin",      87,  16,   163,   4,    61,   1536,   2, 1300,  205),
    card("rtx4090",   89, 128,    99,  72,    23,   1536,   2, 2520, 1008),
    card("l4",        89,  58,    99,  48,    22,   1536,   2, 2040,  300),
    card("l40s",      89, 142,    99,  96,    44,   1536,   2, 2520,  864),
    card("h100",      90, 132,   227,  50,    79,   2048,  64, 1980, 3352.32, {66, 30, 15, 7}),
    card("b200",     100, 148,   227, 126,   178,   2048,  64, 1965, 7672, {74, 33, 15, 7}),
    card("rtx5090",  120, 170,    99,  96,    31,   1536,   2, 2407, 1792, {85, 41, 19, 0}),
};
// clang-format on

std::string architecture_of(const Card& card) {
  return "sm_" + std::to_string(card.limits.compute_capability);
}

}  // namespace

std::span<const Card> known_cards() { return kCards; }

const Card& card_named(std::string_view name) {
  std::string cards;
  std::string architectures;
  for (const Card& card : kCards) {
    const std::string architecture = architecture_of(card);
    if (name == card.name || name == architecture) return card;
    cards.append(card.name).append(", ");
    if (!architectures.ends_with(architecture)) architectures.append(", ").append(architecture);
  }
  throw InvalidArgument("cannot plan for \"", name, "\"; expected one of ", cards,
                        architectures.substr(2));
}

DeviceLimits planned_for(const DeviceLimits& gpu, std::string_view target) {
  const Card& card = card_named(target);
  const DeviceLimits& wanted = card.limits;
  // The keyswitch of 9.0 uses wgmma, which no other architecture has.
  if ((wanted.compute_capability == 90 && gpu.compute_capability != 90) ||
      (wanted.has_clusters() && !gpu.has_clusters())) {
    throw NoKernel("plans for ", target, " use instructions that this sm_", gpu.compute_capability,
                   " GPU lacks");
  }
  if (wanted.shared_bytes_per_block > gpu.shared_bytes_per_block) {
    throw NoKernel("plans for ", target, " use up to ", wanted.shared_bytes_per_block / 1024,
                   " KiB of shared memory, and this GPU has ", gpu.shared_bytes_per_block / 1024);
  }
  DeviceLimits limits = gpu;
  limits.compute_capability = wanted.compute_capability;
  limits.shared_bytes_per_block = wanted.shared_bytes_per_block;
  limits.threads_per_multiprocessor =
      std::min(wanted.threads_per_multiprocessor, gpu.threads_per_multiprocessor);
  limits.fp64_lanes = wanted.fp64_lanes;
  if (target == card.name) {
    limits.multiprocessors = std::min(wanted.multiprocessors, gpu.multiprocessors);
    limits.l2_bytes = wanted.l2_bytes;
    limits.cycles_per_microsecond = wanted.cycles_per_microsecond;
    limits.memory_bytes_per_microsecond = wanted.memory_bytes_per_microsecond;
  }
  for (size_t i = 0; i < limits.cluster_counts.size(); ++i) {
    if (wanted.cluster_counts[i] == 0) limits.cluster_counts[i] = 0;
  }
  return limits;
}

}  // namespace fhegpu::kernels
