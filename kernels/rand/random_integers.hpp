#pragma once

#include <span>

#include "kernels/core/aes.hpp"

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

/// The stream of the bootstraps' masks, which a public seed hashes to. docs/arithmetic.md has the
/// steps.
AesStream mask_stream(const RandomIntegers& integers, std::span<const std::byte> seed);

}  // namespace fhegpu::kernels
