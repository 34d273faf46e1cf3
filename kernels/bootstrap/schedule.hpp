#pragma once

// How a batch is cut into chunks. A chunk is modulus-switched and rotated before the next one
// starts, so the scratch holds only one.

#include "kernels/bootstrap/problem.hpp"
#include "kernels/bootstrap/split_tail.hpp"
#include "kernels/core/scratch.hpp"

namespace fhegpu::kernels {

/// The arrays that a chunk needs whatever its variant.
struct ChunkArrays {
  Degrees degrees;
  GlweOutputs saved_accumulators;  ///< Only a split tail has any.

  ChunkArrays(const BootstrapShape& shape, size_t count, bool is_split, Scratch& scratch)
      : degrees(scratch.take<u32>(count * Degrees::per_ciphertext(shape)), shape),
        saved_accumulators{scratch.take<u64>(is_split ? count * shape.glwe_words() : 0),
                           shape.glwe_words()} {}
};

struct Schedule {
  u32 chunk = 1;               ///< The ciphertexts in each chunk before the tail, but for the last.
  bool low_on_memory = false;  ///< The free memory holds less than a wave.
  SplitTail tail{};            ///< If it has ciphertexts, it is the last chunk.

  /// Whole waves of `wave` ciphertexts where there is room for several. The kernel keeps
  /// `state_bytes` for each ciphertext in the scratch.
  static Schedule of_waves(const RotationProblem& problem, size_t wave, size_t state_bytes);

  /// For a kernel that keeps nothing in the scratch, and can run any range of steps. The tail is
  /// split if that saves time and the memory allows it.
  static Schedule with_split_tail(const RotationProblem& problem, u32 subbatch_size,
                                  u32 wave_subbatches);
};

}  // namespace fhegpu::kernels
