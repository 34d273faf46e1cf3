#pragma once

#include "kernels/bootstrap/schedule.hpp"

namespace fhegpu::kernels {

/// For any shape whose spectra fit in shared memory, where they stay for the whole rotation.
struct ResidentPlan {
  Schedule schedule;
  u32 ciphertexts_per_block;
  u32 threads;
  size_t shared_bytes;
  bool half_words;  ///< The accumulator keeps only its top 32 bits.
  /// Of all of a ciphertext's keybundles, if another kernel writes them first; else 0.
  size_t bundle_values;

  static bool supports(const RotationProblem& problem);
  static ResidentPlan of(const RotationProblem& problem);

  // At a small multi-bit batch, the whole GPU forms the keybundles sooner than its few blocks.
  static bool supports_bundles_first(const RotationProblem& problem);
  static ResidentPlan with_bundles_first(const RotationProblem& problem);

  /// Returns the keybundles' array.
  Complex* take_arrays(size_t count, Scratch& scratch) const {
    return scratch.take<Complex>(count * bundle_values);
  }
};

}  // namespace fhegpu::kernels
