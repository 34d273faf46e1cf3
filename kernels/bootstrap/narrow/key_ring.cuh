#pragma once

#include "kernels/core/warp.cuh"
#include "kernels/fft/quad_fft.cuh"
#include "kernels/keybundle/bundle_progress.hpp"
#include "kernels/ptx/dependent_launch.cuh"
#include "kernels/ptx/sync.cuh"
#include "kernels/ptx/transaction_barrier.cuh"

namespace fhegpu::kernels {

/// A ciphertext's GGSWs on their way through shared memory, a level of `Columns` columns at a time.
/// A warp of its own feeds the ring, as starting a bulk copy holds a warp up for hundreds of
/// cycles.
template <int Columns>
class KeyRing {
 public:
  /// A QuadFft's threads, then the feeding warp.
  static constexpr u32 kThreads = QuadFft::kThreads + kWarpSize;
  using Piece = Complex[Columns][tuned::kGlweSize][tuned::kSlots];

  /// All threads meet here once for each piece: it has arrived, and the one before it is free. The
  /// FFT uses no named barrier above its own.
  FHEGPU_DEVICE static void hand_over() {
    ptx::sync_threads_unaligned<kThreads>(QuadFft::kBarrier + 1);
  }

  /// The piece just handed over. `stage` starts at 0.
  FHEGPU_DEVICE const Piece& take(u32& stage) const {
    const Piece& piece = pieces_[stage];
    stage = stage + 1 == kStages ? 0 : stage + 1;
    return piece;
  }

  /// The last warp's whole work. `first` is the first GGSW's first column that the block needs.
  FHEGPU_DEVICE void feed(const Complex* first, u32 steps, u32 levels, BundleProgress progress) {
    if (lane() == 0) {
      for (ptx::TransactionBarrier& barrier : loaded_) barrier.initialize(1);
    }
    __syncwarp();
    const u32 pieces = steps * levels;
    u32 ready_steps = progress.finished_warps == nullptr ? steps : 0;
    for (u32 next = 0; next < pieces + kAhead; ++next) {
      if (next < pieces) {
        const u32 step = next / levels;
        while (ready_steps <= step) {
          ready_steps += count_ready(progress, ready_steps, steps);
        }
        if (lane() == 0) {
          fetch(first, step * tuned::kGlweSize * levels + next % levels, levels, next % kStages);
        }
        __syncwarp();
      }
      if (next + 1 <= kAhead) continue;
      const u32 piece = next - kAhead;
      loaded_[piece % kStages].await(/*phase=*/piece / kStages);
      hand_over();
    }
  }

 private:
  static constexpr u32 kStages = Columns == 1 ? 3 : 2;
  /// Pieces fetched beyond the next one to hand over. That one's copy already overlaps the
  /// arithmetic on the piece before it, which holds the remaining stage.
  static constexpr u32 kAhead = kStages - 2;
  static constexpr u32 kColumnSize = tuned::kGlweSize * tuned::kSlots;

  /// How many steps in a row from `first` on have their bundles written. Each lane looks at one.
  FHEGPU_DEVICE static u32 count_ready(BundleProgress progress, u32 first, u32 steps) {
    const u32 warps =
        ptx::load_and_acquire(progress.finished_warps + min(first + lane(), steps - 1));
    const u32 unfinished = __ballot_sync(~0U, warps != progress.warps_per_step);
    __syncwarp();
    ptx::fence_global_for_bulk_copies();
    return __clz(static_cast<int>(__brev(unfinished)));
  }

  /// Starts a piece's copies. One level of one column has kColumnSize values, and the piece starts
  /// `index` of those after `first`.
  FHEGPU_DEVICE void fetch(const Complex* first, u32 index, u32 levels, u32 stage) {
    ptx::fence_shared_for_bulk_copies();  // The copy overwrites a piece that was just read.
    loaded_[stage].arrive_expecting(sizeof(Piece));
    // CUDA 13.0 miscompiles the unrolled loop: it drops the top half of an address.
#pragma unroll 1
    for (u32 column = 0; column < Columns; ++column) {
      ptx::copy_bulk(pieces_[stage][column][0],
                     first + size_t{index + column * levels} * kColumnSize, kColumnSize,
                     loaded_[stage]);
    }
  }

  Piece pieces_[kStages];
  ptx::TransactionBarrier loaded_[kStages];
};

}  // namespace fhegpu::kernels
