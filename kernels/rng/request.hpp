#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

enum class RngEngine : u8 { kPhilox, kMrg32k3a };

/// Uniform is on (0, 1]; normal is standard; lognormal is its exponential.
enum class RngDistribution : u8 { kBits, kUniform, kNormal, kLognormal };

/// Values from subsequence 0 of one of cuRAND's engines, as its device functions give them.
struct RngRequest {
  RngEngine engine;
  RngDistribution distribution;
  bool doubles;  ///< Otherwise floats, or 32-bit words of bits.
  u64 seed;
  u64 skipped_draws;  ///< The engine's outputs to pass over first.
  size_t count;

  [[nodiscard]] RngRequest starting_at(u64 other_seed, u64 skipped) const {
    return {engine, distribution, doubles, other_seed, skipped, count};
  }
};

}  // namespace fhegpu::kernels
