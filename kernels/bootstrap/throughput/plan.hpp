#pragma once

// The plan of the throughput kernels (classic.cu and multi_bit.cu).

#include "kernels/bootstrap/schedule.hpp"

namespace fhegpu::kernels::bootstrap {

/// A plan for large batches at k = 1, N = 2048 and one level, from compute capability 9.0. A thread
/// block keeps two or four ciphertexts in its registers.
struct ThroughputPlan {
  Schedule schedule;
  /// `ciphertexts` are those of a block or, if multi-bit, of a cluster of `cluster_blocks`. A
  /// classic instance with `reproducible` has the latency kernel's FFT, as every multi-bit one
  /// does.
  Settings settings;

  // planner.hpp describes these three.
  static std::vector<Settings> search_space(const RotationProblem& problem);
  static double predict(const RotationProblem& problem, const Settings& settings);
  static ThroughputPlan of(const RotationProblem& problem, const Settings& settings);

  /// Takes nothing, since these kernels have no arrays of their own in global memory.
  static void take_arrays(size_t /*count*/, Scratch& /*scratch*/) {}
};

}  // namespace fhegpu::kernels::bootstrap
