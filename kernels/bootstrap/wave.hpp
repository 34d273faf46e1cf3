#pragma once

// What one launch of the wide, narrow or fixed-shape kernel works on.
//
// A subbatch is the ciphertexts that one block, or one cluster, rotates. Usually each block runs
// all steps of its subbatch. In a SplitTail it runs only some, and a later launch goes on from the
// accumulators that it saved.

#include "kernels/bootstrap/rotation.hpp"

namespace fhegpu::kernels {

/// A range of steps for each of some consecutive subbatches.
struct StepRange {
  u32 first_subbatch;
  u32 subbatches;
  u32 first_step;
  u32 steps;
};

/// One launch. Its first blocks take the first range's subbatches, and the others the second's.
struct Wave {
  StepRange ranges[2];
  GlweOutputs saved_accumulators;

  /// Every step of every subbatch.
  static constexpr Wave whole(u32 subbatches, u32 steps) {
    return {.ranges = {{0, subbatches, 0, steps}, {}}, .saved_accumulators = {}};
  }

  [[nodiscard]] constexpr u32 subbatches() const {
    return ranges[0].subbatches + ranges[1].subbatches;
  }
};

/// The subbatch and the steps of one block or cluster, and where its accumulators start and end.
class BlockWork {
 public:
  /// `index` is that of the block, or of the cluster, in the grid.
  FHEGPU_HOST_DEVICE BlockWork(const Rotation& rotation, const Wave& wave, u32 index)
      : rotation_(rotation),
        saved_accumulators_(wave.saved_accumulators),
        range_(wave.ranges[0]),
        subbatch_(range_.first_subbatch + index) {
    if (index < range_.subbatches) return;
    subbatch_ = wave.ranges[1].first_subbatch + index - range_.subbatches;
    range_ = wave.ranges[1];
  }

  /// All steps of a subbatch.
  FHEGPU_HOST_DEVICE BlockWork(const Rotation& rotation, u32 subbatch)
      : rotation_(rotation), range_{subbatch, 1, 0, rotation.shape.steps()}, subbatch_(subbatch) {}

  [[nodiscard]] FHEGPU_HOST_DEVICE u32 subbatch() const { return subbatch_; }
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 first_step() const { return range_.first_step; }
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 steps() const { return range_.steps; }

  [[nodiscard]] FHEGPU_HOST_DEVICE InitialPolynomial input(u32 ciphertext, u32 polynomial) const {
    if (first_step() == 0) return {rotation_, ciphertext, polynomial};
    return {saved(ciphertext, polynomial), rotation_.shape.polynomial_size};
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE FinalPolynomial output(u32 ciphertext, u32 polynomial) const {
    if (first_step() + steps() == rotation_.shape.steps()) {
      return {rotation_, ciphertext, polynomial};
    }
    return {saved(ciphertext, polynomial), rotation_.shape.polynomial_size};
  }

 private:
  [[nodiscard]] FHEGPU_HOST_DEVICE u64* saved(u32 ciphertext, u32 polynomial) const {
    return saved_accumulators_[ciphertext].as<u64>() + polynomial * rotation_.shape.polynomial_size;
  }

  const Rotation& rotation_;
  GlweOutputs saved_accumulators_;
  StepRange range_;
  u32 subbatch_;
};

}  // namespace fhegpu::kernels
