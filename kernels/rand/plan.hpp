#pragma once

#include "kernels/bootstrap/plan.hpp"
#include "kernels/rand/random_integers.hpp"

namespace fhegpu::kernels {

struct RandPlan {
  /// A full block's table, and that of an integer's last random block.
  static constexpr u32 kTables = 2;

  RandomIntegers integers;
  BootstrapPlan bootstrap;  ///< Of every random block of every integer, as one batch.

  /// That bootstrap's operands. Its own scratch follows them.
  struct Arrays {
    u64* inputs;
    u64* tables;
    u32* table_indices;
    u32* output_indices;
  };

  Arrays take_arrays(Scratch& scratch) const {
    const size_t count = integers.bootstraps();
    return {scratch.take<u64>(count * (bootstrap.shape.lwe_dimension + 1)),
            scratch.take<u64>(size_t{kTables} * bootstrap.shape.glwe_words()),
            scratch.take<u32>(count), scratch.take<u32>(count)};
  }

  [[nodiscard]] size_t scratch_bytes() const {
    return Scratch::measure([&](Scratch& scratch) { take_arrays(scratch); }) +
           bootstrap.scratch_bytes();
  }
};

}  // namespace fhegpu::kernels
