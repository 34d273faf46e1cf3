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

/// One quartet of one polynomial in global memory, for each of a team's ciphertexts.
struct Quartets {
  Complex* first;
  u32 members;
  u32 ciphertext_pitch;
  u32 position_pitch;

  [[nodiscard]] FHEGPU_DEVICE Complex* at(u32 ciphertext, u32 position, u32 member) const {
    return first + (ciphertext * ciphertext_pitch + position * position_pitch + member);
  }
};

/// The team of the calling block.
class Team {
 public:
  FHEGPU_DEVICE explicit Team(const Wave& wave)
      : wave_(wave), index_(ptx::opaque(blockIdx.x / wave.team_blocks)) {}

  [[nodiscard]] FHEGPU_DEVICE u32 first_ciphertext() const {
    return index_ * wave_.team_ciphertexts;
  }
  [[nodiscard]] FHEGPU_DEVICE u32 ciphertexts() const {
    return min(wave_.team_ciphertexts, wave_.count - first_ciphertext());
  }
  /// Of this block within the team. The first blocks each have one accumulator polynomial.
  [[nodiscard]] FHEGPU_DEVICE u32 rank() const { return blockIdx.x - index_ * wave_.team_blocks; }
  [[nodiscard]] FHEGPU_DEVICE u32 polynomials() const {
    return ciphertexts() * wave_.layout.shape.glwe_size;
  }

  // L2 takes scattered loads better than scattered stores, so both arrays lie in the order of the
  // phase that writes them.

  /// They lie as [ciphertext][polynomial][quartet][position][member].
  [[nodiscard]] FHEGPU_DEVICE Quartets digits(const Layout& layout, u32 polynomial,
                                              u32 first_member) const {
    const u32 slots = layout.shape.slots();
    const u32 members = min(kQuartet, layout.digit_count() - first_member);
    const u32 pitch = layout.shape.rows() * slots;
    return {wave_.arrays.digits + (first_ciphertext() * pitch +
                                   (polynomial * layout.digit_count() + first_member) * slots),
            members, pitch, members};
  }

  /// They lie as [team][polynomial][quartet][position][ciphertext][member], with whole octets.
  [[nodiscard]] FHEGPU_DEVICE Quartets products(const Layout& layout, u32 polynomial,
                                                u32 first_member) const {
    const u32 room = (wave_.team_ciphertexts + kOctet - 1) / kOctet * kOctet;
    const u32 members = min(kQuartet, layout.limb_count() - first_member);
    const u32 spectrum =
        (index_ * layout.shape.glwe_size + polynomial) * layout.limb_count() + first_member;
    return {wave_.arrays.products + spectrum * layout.shape.slots() * room, members, members,
            room * members};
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

  FHEGPU_DEVICE static void arrive(TeamCounters::Padded& counter) {
    __syncthreads();
    if (threadIdx.x == 0) Counter(counter.arrivals).fetch_add(1, cuda::memory_order_release);
  }

  FHEGPU_DEVICE static void await(TeamCounters::Padded& counter, u32 arrivals) {
    if (threadIdx.x == 0) {
      while (Counter(counter.arrivals).load(cuda::memory_order_acquire) < arrivals) {
      }
    }
    __syncthreads();
  }

  const Wave& wave_;
  u32 index_;
};

}  // namespace fhegpu::kernels::squashing
