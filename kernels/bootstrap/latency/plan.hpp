#pragma once

// The plan of the latency kernel (latency.cu).

#include "kernels/bootstrap/schedule.hpp"

namespace fhegpu::kernels::bootstrap {

/// A plan for small batches at k = 1, N = 2048 and one level, from compute capability 9.0. Each
/// ciphertext has a multiprocessor, or a cluster of two.
struct LatencyPlan {
  Schedule schedule;
  u32 blocks_per_ciphertext;
  /// The complex values of all of one ciphertext's keybundles, which another kernel writes; 0 if
  /// the set is classic.
  size_t bundle_values;
  /// The number of counters in which the keybundles' kernel reports its progress: one for each step
  /// if it runs beside the rotation, and otherwise 0.
  u32 step_counters;
  u32 multiprocessors;

  // planner.hpp describes these three.
  static std::vector<Settings> search_space(const RotationProblem& problem);
  static double predict(const RotationProblem& problem, const Settings& settings);
  static LatencyPlan of(const RotationProblem& problem, const Settings& settings);

  [[nodiscard]] bool streams_bundles() const { return step_counters > 0; }
  /// Returns the blocks that stream the keybundles of a chunk of `count` ciphertexts, on
  /// multiprocessors that do not rotate it.
  [[nodiscard]] u32 writing_blocks(u32 count) const;

  struct Arrays {
    u32* step_counters;
    Complex* bundles;
  };

  Arrays take_arrays(size_t count, Scratch& scratch) const {
    return {scratch.take<u32>(step_counters), scratch.take<Complex>(count * bundle_values)};
  }
};

}  // namespace fhegpu::kernels::bootstrap
