#pragma once

// The plans of the two general blind rotation kernels, which are compiled for no one shape. They
// take all exact bootstraps, and the others where no faster kernel fits or can be compiled. They
// are the resident kernel (resident.cu) and the staged one (staged.cu).

#include "kernels/bootstrap/schedule.hpp"

namespace fhegpu::kernels::bootstrap {

/// A plan for the resident kernel. It takes any shape whose spectra fit in shared memory, where
/// they stay for the whole rotation.
struct ResidentPlan {
  Schedule schedule;
  u32 ciphertexts_per_block;
  u32 threads;
  size_t shared_bytes;
  bool half_words;  ///< Whether the accumulator keeps only its top 32 bits.
  /// The complex values of all of one ciphertext's keybundles, if another kernel writes them first;
  /// else 0.
  size_t bundle_values;

  // planner.hpp describes these three.
  static std::vector<Settings> search_space(const RotationProblem& problem);
  static double predict(const RotationProblem& problem, const Settings& settings);
  static ResidentPlan of(const RotationProblem& problem, const Settings& settings);

  /// Takes the array for the keybundles of `count` ciphertexts from the scratch.
  Complex* take_arrays(size_t count, Scratch& scratch) const {
    return scratch.take<Complex>(count * bundle_values);
  }
};

/// A plan for the staged kernel, in which the whole grid works on each step, with the ciphertexts
/// in global memory. A tile is the part of a few ciphertexts' spectra that a block has in shared
/// memory at one time.
struct StagedPlan {
  Schedule schedule;
  u32 blocks;  ///< The grid's size; a cooperative launch runs all blocks at once.
  size_t shared_bytes;
  int log_tile_slots;
  u32 ciphertexts_per_tile;
  size_t state_values;  ///< The size of one ciphertext's Footprint.
  /// A multi-bit launch runs only as many steps as had their keybundles written before it.
  u32 steps_per_launch;
  /// The complex values of one ciphertext's keybundles for one launch, or 0 if the set is classic.
  size_t bundle_values;

  // planner.hpp describes these three.
  static std::vector<Settings> search_space(const RotationProblem& problem);
  static double predict(const RotationProblem& problem, const Settings& settings);
  static StagedPlan of(const RotationProblem& problem, const Settings& settings);

  struct Arrays {
    Complex* state;
    Complex* bundles;
  };

  Arrays take_arrays(size_t count, Scratch& scratch) const {
    return {scratch.take<Complex>(count * state_values),
            scratch.take<Complex>(count * bundle_values)};
  }
};

}  // namespace fhegpu::kernels::bootstrap
