#pragma once

// A batch just past a whole wave would pay for another, with most of the GPU idle. So its tail,
// which is the last whole wave and the rest, has its steps split into segments, as split-K does for
// a matrix product. Every launch then fills the GPU. With room for 3 of the subbatches A to D:
//
//     launch     0    1    2    3
//     block 0    A0   D0   C1   B2
//     block 1    B0   A1   D1   C2       A1 is the second of A's three segments.
//     block 2    C0   B1   A2   D2       Four launches of a third of the steps replace two of all.
//
// A launch has no more blocks than there are subbatches, so a subbatch's previous segment always
// ended with an earlier launch, and no block waits for another.

#include "kernels/bootstrap/wave.hpp"

namespace fhegpu::kernels {

struct SplitTail {
  u32 count = 0;  ///< Ciphertexts; 0 if no part of the batch is split.
  u32 subbatches = 0;
  u32 wave_subbatches = 0;  ///< Those that the GPU runs at once.
  u32 steps = 0;
  u32 segments = 1;

  [[nodiscard]] u32 waves() const;
  /// The tail's time in steps, counting each launch as `launch_steps` more.
  [[nodiscard]] size_t duration(u32 launch_steps) const;
  [[nodiscard]] Wave wave(u32 index, GlweOutputs saved_accumulators) const;
};

/// Splits the tail of a batch if that saves time. A launch costs as much as `launch_steps` steps.
SplitTail split_tail(size_t batch, u32 subbatch_size, u32 wave_subbatches, u32 steps,
                     u32 launch_steps);

}  // namespace fhegpu::kernels
