#pragma once

#include "kernels/pbs/plan.hpp"

namespace fhegpu::kernels {

/// A request for encrypted random integers, each a list of blocks, least significant first.
struct RandomIntegers {
  size_t count;
  u32 random_bits;  ///< Of each integer; its higher blocks are trivial zeros.
  u32 blocks;
  u32 bits_per_block;  ///< log2 of the message modulus.
  int plaintext_bits;  ///< With the carry and the padding.

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 random_blocks() const {
    return static_cast<u32>(ceil_div(random_bits, bits_per_block));
  }
  /// The random bits of one of an integer's random blocks.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 bits_of(u32 block) const {
    const u32 rest = random_bits - block * bits_per_block;
    return rest < bits_per_block ? rest : bits_per_block;
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr size_t bootstraps() const {
    return count * random_blocks();
  }
  /// Where a bootstrap's result goes among all blocks.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 output_of(size_t bootstrap) const {
    return static_cast<u32>(bootstrap / random_blocks() * blocks + bootstrap % random_blocks());
  }
};

struct RandPlan {
  RandomIntegers integers;
  BootstrapPlan bootstrap;  ///< Of every random block of every integer, as one batch.
  size_t scratch_bytes;
};

/// A full block's table, and that of an integer's last random block.
inline constexpr u32 kRandTables = 2;

RandPlan plan_rand(const BootstrapShape& shape, const RandomIntegers& integers,
                   const DeviceLimits& device, std::string_view variant = {});

}  // namespace fhegpu::kernels
