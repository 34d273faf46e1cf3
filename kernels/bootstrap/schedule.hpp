#pragma once

// How a batch of bootstraps is divided into launches, which the plans of all kernels share.
//
// A batch is cut into chunks. A chunk is modulus-switched and rotated before the next one starts,
// so the scratch holds only one. A subbatch is the ciphertexts of one thread block or cluster, and
// a wave is as many subbatches as the GPU runs at once.
//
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

#include <vector>

#include "kernels/bootstrap/rotation.hpp"
#include "kernels/bootstrap/settings.hpp"
#include "kernels/core/device_limits.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/core/scratch.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::bootstrap {

/// What a kernel is asked to plan: `count` blind rotations of one shape on a device, with the key
/// in a given form.
struct RotationProblem {
  BootstrapShape shape;
  KeyForm key;
  size_t count;
  DeviceLimits device;

  /// Returns the complex values in one ciphertext's keybundle for one step.
  [[nodiscard]] size_t bundle_values() const {
    return FourierGgsws::key(nullptr, shape, key).ggsw_size();
  }

  /// Returns whether the problem has the shape of the throughput and the latency kernels, and the
  /// GPU has the clusters, the bulk copies and the shared memory that they need.
  [[nodiscard]] bool suits_tuned_kernels() const {
    return shape.glwe_size == tuned::kGlweSize && shape.polynomial_size == tuned::kPolynomialSize &&
           fft::half_words_suffice(shape) && device.has_clusters() && !key.limbs.exact() &&
           key.primes == 0 && device.shared_bytes_per_block >= tuned::kSharedBytes;
  }
};

/// Returns whether the throughput and the latency kernels form this shape's keybundles on the
/// tensor cores.
constexpr bool tensor_cores_bundle(const BootstrapShape& shape) {
  return shape.grouping_factor == tuned::kGrouping && fft::half_words_suffice(shape);
}

/// A launch of a split tail, which saves and restores accumulators, costs as much as this many
/// steps.
inline constexpr u32 kLaunchSteps = 2;

/// The end of a batch, with its steps divided into segments as this file's opening draws.
struct SplitTail {
  u32 count = 0;  ///< The tail's ciphertexts; 0 if no part of the batch is split.
  u32 subbatches = 0;
  u32 wave_subbatches = 0;  ///< The subbatches that the GPU runs at once.
  u32 steps = 0;
  u32 segments = 1;

  /// Returns the number of launches.
  [[nodiscard]] u32 waves() const;
  /// Returns the tail's time in steps, counting each launch as `launch_steps` more.
  [[nodiscard]] size_t duration(u32 launch_steps) const;
  /// Returns the work of launch number `index`.
  [[nodiscard]] Wave wave(u32 index, GlweOutputs saved_accumulators) const;
};

/// Returns the split of a batch's tail that takes the least time, or an empty one if none saves
/// any. A launch costs as much as `launch_steps` steps.
SplitTail split_tail(size_t batch, u32 subbatch_size, u32 wave_subbatches, u32 steps,
                     u32 launch_steps);

/// The arrays in the scratch that a chunk needs, whichever kernel rotates it.
struct ChunkArrays {
  Degrees degrees;
  GlweOutputs saved_accumulators;  ///< Only a split tail has any.

  ChunkArrays(const BootstrapShape& shape, size_t count, bool is_split, Scratch& scratch)
      : degrees(scratch.take<u32>(count * Degrees::per_ciphertext(shape)), shape),
        saved_accumulators{scratch.take<u64>(is_split ? count * shape.glwe_words() : 0),
                           shape.glwe_words()} {}
};

/// The chunks of a batch.
struct Schedule {
  /// The ciphertexts in each chunk before the tail. The last of those chunks may have fewer.
  u32 chunk = 1;
  u32 wave = 1;  ///< The ciphertexts that the GPU rotates at once.
  /// Whether the memory has no room for the kernel's state of even one ciphertext.
  bool out_of_memory = false;
  /// The split tail, which is the batch's last chunk unless it is empty.
  SplitTail tail{};

  /// Returns chunks of whole waves of `wave` ciphertexts, or smaller ones if the memory or a
  /// display's watchdog requires. The kernel keeps `state_bytes` for each ciphertext in the
  /// scratch, and a chunk with any such state is at most one wave.
  static Schedule of_waves(const RotationProblem& problem, size_t wave, size_t state_bytes);

  /// Returns the schedule for a kernel that keeps nothing in the scratch, and can run any range of
  /// steps. The tail is split if that saves time and the memory allows it.
  static Schedule with_split_tail(const RotationProblem& problem, u32 subbatch_size,
                                  u32 wave_subbatches);
};

/// Returns whether the blocks that write `count` ciphertexts' FFT keybundles first copy the roots
/// of unity to shared memory. That table exists for N = 2048 only, and the copy pays off only for
/// several ciphertexts.
constexpr bool bundles_with_shared_roots(u32 slots, size_t count) {
  return slots == tuned::kSlots && count >= 8;
}

}  // namespace fhegpu::kernels::bootstrap
