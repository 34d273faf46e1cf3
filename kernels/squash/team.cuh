#pragma once

#include <cuda/atomic>

#include "kernels/bootstrap/arguments.hpp"
#include "kernels/core/degrees.hpp"
#include "kernels/ptx/sync.cuh"
#include "kernels/squash/plan.hpp"

namespace fhegpu::kernels::squashing {

/// What one launch reads and writes.
struct Wave {
  Layout layout;
  u32 ggsws;  ///< Of all steps.
  u32 count;
  u32 team_blocks;
  u32 team_ciphertexts;  ///< The last team may have fewer.
  /// Added to a word, it rounds the word and makes every digit unsigned.
  u128 digit_offset;
  const Complex* key;
  FourierTables fourier;
  Degrees degrees;
  GlweInputs tables;
  BootstrapOutputs outputs;
  Plan::Arrays arrays;
};

/// The team of the calling block.
class Team {
 public:
  FHEGPU_DEVICE explicit Team(const Wave& wave)
      : wave_(wave), index_(ptx::opaque(blockIdx.x / wave.team_blocks)) {}

  [[nodiscard]] FHEGPU_DEVICE u32 first_ciphertext() const {
    return index_ * wave_.team_ciphertexts;
  }
  [[nodiscard]] FHEGPU_DEVICE u32 end_ciphertext() const {
    return min(first_ciphertext() + wave_.team_ciphertexts, wave_.count);
  }
  /// Of this block within the team. The first blocks each have one accumulator polynomial.
  [[nodiscard]] FHEGPU_DEVICE u32 rank() const { return blockIdx.x - index_ * wave_.team_blocks; }
  [[nodiscard]] FHEGPU_DEVICE u32 polynomials() const {
    return (end_ciphertext() - first_ciphertext()) * wave_.layout.shape.glwe_size;
  }

  // All threads of a block call these. A phase's stores to global memory are visible to the blocks
  // that have awaited it.

  FHEGPU_DEVICE void end_polynomial_phase() const { arrive(counters().polynomial_phases); }
  FHEGPU_DEVICE void await_polynomial_phase(u32 step) const {
    await(counters().polynomial_phases, (step + 1) * polynomials());
  }
  FHEGPU_DEVICE void end_slot_phase() const { arrive(counters().slot_phases); }
  FHEGPU_DEVICE void await_slot_phase(u32 step) const {
    await(counters().slot_phases, (step + 1) * wave_.team_blocks);
  }

 private:
  using Counter = cuda::atomic_ref<u32, cuda::thread_scope_device>;

  [[nodiscard]] FHEGPU_DEVICE TeamCounters& counters() const {
    return wave_.arrays.counters[index_];
  }

  FHEGPU_DEVICE static void arrive(u32& counter) {
    __syncthreads();
    if (threadIdx.x == 0) Counter(counter).fetch_add(1, cuda::memory_order_release);
  }

  FHEGPU_DEVICE static void await(u32& counter, u32 arrivals) {
    if (threadIdx.x == 0) {
      while (Counter(counter).load(cuda::memory_order_acquire) < arrivals) {
      }
    }
    __syncthreads();
  }

  const Wave& wave_;
  u32 index_;
};

/// The digits or the products of a wave in global memory, with `members` of them a polynomial.
struct Quartets {
  Complex* values;
  u32 members;
  u32 slots;

  /// The values from one polynomial's quartets to the next's.
  [[nodiscard]] FHEGPU_DEVICE u32 polynomial_pitch() const {
    return (members + kQuartet - 1) / kQuartet * kQuartet * slots;
  }
  /// The quartet that starts with `first_member`. Polynomials count through all ciphertexts.
  [[nodiscard]] FHEGPU_DEVICE Complex* at(u32 polynomial, u32 first_member) const {
    return values + (polynomial * polynomial_pitch() + first_member * slots);
  }
};

}  // namespace fhegpu::kernels::squashing
