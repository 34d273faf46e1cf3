#pragma once

// What the two phases of the squash kernel share: the kernel's arguments, the places of the spectra
// that the phases exchange through global memory, and the waits between them. squash.cu explains
// the phases, and layout.hpp the terms.

#include <cuda/atomic>

#include "kernels/api/operands.hpp"
#include "kernels/core/modulus_switch.hpp"
#include "kernels/ptx/synchronization.cuh"
#include "kernels/squash/plan.hpp"

namespace fhegpu::kernels::squash {

/// The arguments of one launch of the squash kernel.
struct Arguments {
  Layout layout;
  u32 ggsws;             ///< The GGSWs of all steps together, which bounds the prefetches.
  u32 count;             ///< The ciphertexts in this launch.
  u32 team_blocks;       ///< The thread blocks in a team.
  u32 team_ciphertexts;  ///< The ciphertexts of a team; the last team may have fewer.
  /// Adding this offset to a word rounds it to the gadget's bits and makes every digit unsigned.
  /// See digit_offset_128().
  u128 digit_offset;
  const Complex* key;  ///< The transformed key, in the order of Layout.
  fft::FourierTables fourier;
  Degrees degrees;
  GlweInputs tables;
  BootstrapOutputs outputs;
  Plan::Arrays arrays;
};

/// A view of one quartet of each of a team's ciphertexts in global memory: the same polynomial's,
/// with the same digits or limbs.
struct Quartets {
  Complex* first;        ///< The quartet of the team's first ciphertext.
  u32 members;           ///< The spectra in the quartet, from 1 to 4.
  u32 ciphertext_pitch;  ///< The values from one ciphertext's quartet to the next one's.

  /// Returns the address of one value. `ciphertext` counts from the team's first.
  [[nodiscard]] FHEGPU_DEVICE Complex* at(u32 ciphertext, u32 position, u32 member) const {
    return first + (ciphertext * ciphertext_pitch + position * members + member);
  }
};

/// The calling thread block's view of its team: which ciphertexts the team has, where their spectra
/// lie, and how its blocks wait for each other. The waits spin, so all blocks must be resident at
/// once, which a cooperative launch guarantees.
class Team {
 public:
  /// The team's index is hidden from the compiler, which would else repeat the division in every
  /// step.
  FHEGPU_DEVICE explicit Team(const Arguments& arguments)
      : arguments_(arguments), index_(ptx::opaque(blockIdx.x / arguments.team_blocks)) {}

  /// Returns the index within the launch of the team's first ciphertext.
  [[nodiscard]] FHEGPU_DEVICE u32 first_ciphertext() const {
    return index_ * arguments_.team_ciphertexts;
  }
  [[nodiscard]] FHEGPU_DEVICE u32 ciphertexts() const { return ciphertexts_of(index_); }
  /// Returns this thread block's index within the team. The blocks whose rank is below
  /// polynomials() each own one accumulator polynomial.
  [[nodiscard]] FHEGPU_DEVICE u32 rank() const {
    return blockIdx.x - index_ * arguments_.team_blocks;
  }
  /// Returns the accumulator polynomials of all the team's ciphertexts together.
  [[nodiscard]] FHEGPU_DEVICE u32 polynomials() const {
    return ciphertexts() * arguments_.layout.shape.glwe_size;
  }

  /// Returns the quartets of a polynomial's digits that start with digit `first_member`, a multiple
  /// of four. `layout` is an argument so that the caller's compile-time constants apply.
  [[nodiscard]] FHEGPU_DEVICE Quartets digits(const Layout& layout, u32 polynomial,
                                              u32 first_member) const {
    return quartets_in(arguments_.arrays.digits, layout.shape, layout.digit_count(), polynomial,
                       first_member);
  }
  /// Returns the quartets of a polynomial's products that start with limb `first_member`, a
  /// multiple of four.
  [[nodiscard]] FHEGPU_DEVICE Quartets products(const Layout& layout, u32 polynomial,
                                                u32 first_member) const {
    return quartets_in(arguments_.arrays.products, layout.shape, layout.limb_count(), polynomial,
                       first_member);
  }

  // The next four functions are the halves of two barriers across the team, and all threads of a
  // block call them together. A phase's stores to global memory are visible to the blocks that have
  // awaited it. Only the owners of polynomials end polynomial phases, but every block ends slot
  // phases.
  //
  // No block can end a phase before all have ended that phase in the step before. So the counters
  // need no reset: a phase of step s is over when its counter reaches s + 1 times the blocks that
  // take part.

  FHEGPU_DEVICE void end_polynomial_phase() const { arrive(counters().polynomial_phases); }
  FHEGPU_DEVICE void await_polynomial_phase(u32 step) const {
    await(counters().polynomial_phases, (step + 1) * polynomials());
  }
  FHEGPU_DEVICE void end_slot_phase() const { arrive(counters().slot_phases); }
  FHEGPU_DEVICE void await_slot_phase(u32 step) const {
    await(counters().slot_phases, (step + 1) * arguments_.team_blocks);
  }

  /// Makes two teams take turns at the polynomial phase. This team's phase for `step` is held back
  /// until the first block of the other team has ended the phase whose turn comes before it. Left
  /// to themselves, two teams fall into lockstep, and then both wait at the same time.
  ///
  /// Only thread 0 spins here; the other threads wait for it at the block's next barrier. The wait
  /// orders no data, so a relaxed load is enough. With one team there is no wait.
  FHEGPU_DEVICE void await_turn(u32 step) const {
    // Team 0 goes first in every step. So it follows `step` phases of team 1, and team 1 follows
    // `step` + 1 phases of team 0.
    const u32 others_phases = step + index_;
    if (threadIdx.x != 0 || gridDim.x == arguments_.team_blocks || others_phases == 0) return;
    const u32 other = 1 - index_;
    const u32 earlier =
        (others_phases - 1) * ciphertexts_of(other) * arguments_.layout.shape.glwe_size;
    const Counter counter(arguments_.arrays.counters[other].polynomial_phases.arrivals);
    while (counter.load(cuda::memory_order_relaxed) <= earlier) {
    }
  }

 private:
  using Counter = cuda::atomic_ref<u32, cuda::thread_scope_device>;

  [[nodiscard]] FHEGPU_DEVICE u32 ciphertexts_of(u32 team) const {
    return min(arguments_.team_ciphertexts, arguments_.count - team * arguments_.team_ciphertexts);
  }

  /// Returns a view into `array`, which has `spectra` spectra for each polynomial and lies as
  /// [ciphertext][polynomial][quartet][position][member]. A polynomial's last quartet may have
  /// fewer than four members, and is not padded.
  [[nodiscard]] FHEGPU_DEVICE Quartets quartets_in(Complex* array, const BootstrapShape& shape,
                                                   u32 spectra, u32 polynomial,
                                                   u32 first_member) const {
    const u32 pitch = shape.glwe_size * spectra * shape.slots();
    return {array + (first_ciphertext() * pitch +
                     (polynomial * spectra + first_member) * shape.slots()),
            min(kQuartet, spectra - first_member), pitch};
  }

  [[nodiscard]] FHEGPU_DEVICE TeamCounters& counters() const {
    return arguments_.arrays.counters[index_];
  }

  /// Counts this thread block in, once all of its threads have made their stores.
  FHEGPU_DEVICE static void arrive(TeamCounters::Padded& counter) {
    __syncthreads();
    if (threadIdx.x == 0) Counter(counter.arrivals).fetch_add(1, cuda::memory_order_release);
  }

  /// Holds the whole thread block until the counter has reached `arrivals`.
  FHEGPU_DEVICE static void await(TeamCounters::Padded& counter, u32 arrivals) {
    if (threadIdx.x == 0) {
      while (Counter(counter.arrivals).load(cuda::memory_order_acquire) < arrivals) {
      }
    }
    __syncthreads();
  }

  const Arguments& arguments_;
  u32 index_;
};

}  // namespace fhegpu::kernels::squash
