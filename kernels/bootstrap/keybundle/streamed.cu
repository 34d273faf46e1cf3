// The kernel that streams keybundles to the latency kernel, which runs beside it on other
// multiprocessors. It has the shape of tensor_bundler.cuh, and computes for each ciphertext, step,
// spectrum and slot s
//
//     bundle[s] = sum over the 16 terms j of (X^degree_j)[s] * key_j[s]
//
// It works through the steps in order, and counts the warps that have finished each, so that the
// latency kernel can read a step's keybundles while they are still in L2.
//
// A group is the eight ciphertexts of one mma, and a position is where a slot lies in a stored,
// transposed spectrum. A pair of warps takes a part of a step: 32 neighbouring positions, for a
// range of a few groups. Each warp holds the key for 16 of those positions in registers. The mma
// leaves a lane with one spectrum of one ciphertext, so the pair transposes its results through a
// tile in shared memory, after which lane l stores position l of each spectrum.
//
// The sum is the one that TFHE-rs's multi-bit bootstrap forms.

#include "kernels/bootstrap/keybundle/keybundle.hpp"
#include "kernels/bootstrap/keybundle/tensor_bundler.cuh"
#include "kernels/core/warp.cuh"
#include "kernels/fft/shared_roots.cuh"
#include "kernels/ptx/synchronization.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bootstrap {
namespace {

using Bundler = TensorBundler;

constexpr u32 kWarps = 8;
constexpr u32 kThreads = kWarps * kWarpSize;

/// The most groups in a part. With more, a step would have fewer parts, and more steps would be
/// under way at once than L2 holds.
constexpr u32 kMostGroups = 5;
constexpr u32 kPartWarps = 2;
constexpr u32 kPartThreads = kPartWarps * kWarpSize;
constexpr u32 kPairs = kWarps / kPartWarps;
constexpr u32 kFirstPairBarrier = 1;
/// The runs of four slots that each warp of a pair has.
constexpr u32 kWarpRuns = kWarpSize / Bundler::kRunSlots / kPartWarps;
constexpr u32 kPartsPerSpectrum = tuned::kSlots / kWarpSize;

/// One group's results for a part, as [ciphertext and spectrum][position]. The padding keeps
/// accesses to a column free of bank conflicts.
using Tile = Complex[kWarpSize][kWarpSize + 1];

struct Shared {
  fft::SharedRoots all_roots;
  CoarseRoots roots;
  Tile tiles[kPairs][2];  ///< Each pair uses two in turn, which saves a barrier.
};

FHEGPU_DEVICE u32 warp_in_part() { return threadIdx.x / kWarpSize % kPartWarps; }

/// Writes the tile's first `count` ciphertexts; each warp takes one column of their GGSWs.
FHEGPU_DEVICE void store(const Tile& tile, Complex* first, size_t ciphertext_stride, u32 count) {
  const u32 first_spectrum = warp_in_part() * tuned::kGlweSize;
  first += first_spectrum * tuned::kSlots + lane();
  FHEGPU_UNROLL
  for (u32 c = 0; c < tuned::kBundledCiphertexts; ++c, first += ciphertext_stride) {
    FHEGPU_UNROLL
    for (u32 row = 0; row < tuned::kGlweSize; ++row) {
      ptx::store_once_if(c < count, first + row * tuned::kSlots,
                         tile[c * Bundler::kSpectra + first_spectrum + row][lane()]);
    }
  }
}

FHEGPU_HOST_DEVICE u32 groups_of(const FourierBundling& work) {
  return static_cast<u32>(ceil_div(work.count, tuned::kBundledCiphertexts));
}

/// Returns the number of nearly equal ranges into which the batch's groups are cut.
FHEGPU_HOST_DEVICE u32 ranges_of(const FourierBundling& work) {
  return static_cast<u32>(ceil_div(groups_of(work), kMostGroups));
}

/// Writes one part: the 32 positions from `first_position` on, for the groups of `range`. Both
/// warps of a pair call this. `turn` counts the pair's uses of its two tiles.
FHEGPU_DEVICE void bundle_part(const FourierBundling& work, Shared& shared, u32& turn, u32 step,
                               u32 first_position, u32 range) {
  const u32 first_group = range * groups_of(work) / ranges_of(work);
  const u32 end_group = (range + 1) * groups_of(work) / ranges_of(work);
  const auto degrees_of = [&](u32 group) {
    return Bundler::LaneDegrees(work.degrees.of_step(
        min(group * tuned::kBundledCiphertexts + Bundler::ciphertext(), work.count - 1), step));
  };
  const u32 first_run = warp_in_part() * kWarpRuns;
  const u32 first_slot = transposed(first_position + first_run);
  Bundler::LaneDegrees degrees = degrees_of(first_group);
  const Bundler::KeySource source(work.key.values + size_t{step} * Bundler::kStepSize, first_slot);
  Bundler::KeyRun key[kWarpRuns];
  FHEGPU_UNROLL
  for (u32 run = 0; run < kWarpRuns; ++run) {
    FHEGPU_UNROLL
    for (u32 s = 0; s < Bundler::kRunSlots; ++s) source.load(key[run][s], transposed(run) + s);
  }

  const u32 pair = threadIdx.x / kPartThreads;
  for (u32 group = first_group; group < end_group; ++group) {
    Tile& tile = shared.tiles[pair][turn++ % 2];
    const Bundler bundler(degrees, first_slot, [&](u32 slot, u32 degree) {
      return shared.all_roots.monomial(slot, degree);
    });
    Bundler::Monomials coarse = bundler.look_up(shared.roots, first_slot);
    FHEGPU_UNROLL
    for (u32 run = 0; run < kWarpRuns; ++run) {
      const Bundler::Sums bundles = bundler.bundle(bundler.monomials(coarse), key[run], [](int) {});
      ptx::keep_order();
      // The compiler moves no shared load above a shared store, so the next roots are read first.
      coarse = bundler.look_up(shared.roots, first_slot + transposed(run + 1));
      FHEGPU_UNROLL
      for (u32 s = 0; s < Bundler::kRunSlots; ++s) {
        const u32 spectrum = Bundler::ciphertext() * Bundler::kSpectra + Bundler::spectrum(s);
        tile[spectrum][first_run + run + transposed(s)] = bundles.at(s);
      }
    }
    degrees = degrees_of(group + 1);
    ptx::sync_threads<kPartThreads>(kFirstPairBarrier + pair);
    const u32 first = group * tuned::kBundledCiphertexts;
    store(tile, work.bundles.spectrum(size_t{first} * work.steps + step, 0, 0) + first_position,
          work.steps * work.bundles.ggsw_size(), work.count - first);
  }
}

/// The kernel that this file's opening describes. The grid's pairs of warps take the parts in turn,
/// in the order [step][range][32 positions].
__global__ __launch_bounds__(kThreads,
                             1) void bundle_in_order(const __grid_constant__ FourierBundling work,
                                                     const BundleProgress progress) {
  Shared& shared = *dynamic_shared<Shared>();
  ptx::launch_dependents();
  shared.all_roots.load(work.tables);
  shared.roots.load(work.tables);
  __syncthreads();
  const u32 ranges = ranges_of(work);
  u32 turn = 0;
  for (u32 part = grid_thread() / kPartThreads; part < work.steps * ranges * kPartsPerSpectrum;
       part += gridDim.x * kPairs) {
    const u32 step = part / kPartsPerSpectrum / ranges;
    bundle_part(work, shared, turn, step, part % kPartsPerSpectrum * kWarpSize,
                part / kPartsPerSpectrum % ranges);
    __syncwarp();
    if (lane() == 0) ptx::count_and_release(progress.finished_warps + step);
  }
}

}  // namespace

BundleProgress stream_keybundles(const FourierBundling& work, u32 blocks, u32* step_counters,
                                 StreamView stream) {
  if (work.key.order != SlotOrder::kInterleaved || blocks == 0) {
    throw Failure("streaming keybundles takes an interleaved key and a block");
  }
  if (work.count == 0) return {};
  const BundleProgress progress{step_counters, ranges_of(work) * kPartsPerSpectrum * kPartWarps};
  // The next kernel reads the counters and the degrees without waiting for this one. A plain launch
  // here is what makes their writers finish first.
  launch(bundle_in_order, {.blocks = blocks, .threads = kThreads, .shared_bytes = sizeof(Shared)},
         stream, work, progress);
  return progress;
}

}  // namespace fhegpu::kernels::bootstrap
