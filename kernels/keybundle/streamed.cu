#include "kernels/block/tensor_bundler.cuh"
#include "kernels/keybundle/streamed.hpp"
#include "kernels/ptx/overlap.cuh"
#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

using Bundler = TensorBundler;

constexpr u32 kWarps = 8;
constexpr u32 kThreads = kWarps * kWarpSize;
// Two warps take a part of a step: 32 neighbouring positions, whose key they hold in registers, for
// a few groups of eight ciphertexts. With more groups, more steps would be under way than L2 holds.
constexpr u32 kMostGroups = 5;
constexpr u32 kPartWarps = 2;
constexpr u32 kPartThreads = kPartWarps * kWarpSize;
constexpr u32 kBlockParts = kWarps / kPartWarps;
constexpr u32 kWarpRuns = kWarpSize / Bundler::kRunSlots / kPartWarps;
constexpr u32 kPartsPerSpectrum = tuned::kSlots / kWarpSize;

/// [ciphertext and spectrum][position], padded so that columns are free of bank conflicts.
using Tile = Complex[kWarpSize][kWarpSize + 1];

struct Shared {
  SharedRoots roots;
  Tile tiles[kBlockParts][2];  ///< Used in turn, which saves a barrier.
};

FHEGPU_DEVICE u32 lane() { return threadIdx.x % kWarpSize; }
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

FHEGPU_DEVICE void bundle_part(const FourierBundling& work, Shared& shared, u32& turn, u32 step,
                               u32 first_position, u32 first_group, u32 end_group) {
  const auto bundler_of = [&](u32 group) {
    return Bundler(work.degrees.of_step(
        min(group * tuned::kBundledCiphertexts + Bundler::ciphertext(), work.count - 1), step));
  };
  const u32 first_run = warp_in_part() * kWarpRuns;
  const u32 first_slot = transposed(first_position + first_run);
  Bundler next = bundler_of(first_group);
  Bundler::KeyRun key[kWarpRuns];
  FHEGPU_UNROLL
  for (u32 run = 0; run < kWarpRuns; ++run) {
    key[run].load(work.key.values + size_t{step} * Bundler::kStepSize,
                  first_slot + transposed(run));
  }

  const u32 part = threadIdx.x / kPartThreads;
  for (u32 group = first_group; group < end_group; ++group) {
    Tile& tile = shared.tiles[part][turn++ % 2];
    const Bundler bundler = next;
    next = bundler_of(group + 1);
    Bundler::Monomials monomials = bundler.look_up(shared.roots, first_slot);
    FHEGPU_UNROLL
    for (u32 run = 0; run < kWarpRuns; ++run) {
      Bundler::Run bundles;
      bundler.bundle(bundles, monomials, key[run]);
      monomials = bundler.look_up(shared.roots, first_slot + transposed(run + 1));
      FHEGPU_UNROLL
      for (u32 s = 0; s < Bundler::kRunSlots; ++s)
        tile[lane()][first_run + run + transposed(s)] = bundles[s];
    }
    ptx::sync_threads<kPartThreads>(1 + part);
    const u32 first = group * tuned::kBundledCiphertexts;
    store(tile, work.bundles.spectrum(size_t{first} * work.steps + step, 0, 0) + first_position,
          work.steps * work.bundles.ggsw_size(), work.count - first);
  }
}

__global__ __launch_bounds__(kThreads,
                             1) void bundle_in_order(const __grid_constant__ FourierBundling work,
                                                     const BundleProgress progress) {
  ptx::admit_next_kernel();
  Shared& shared = *dynamic_shared<Shared>();
  shared.roots.load(work.tables);
  __syncthreads();
  const auto groups = static_cast<u32>(ceil_div(work.count, tuned::kBundledCiphertexts));
  const u32 batches = progress.parts_per_step / (kPartsPerSpectrum * kPartWarps);
  u32 turn = 0;
  for (u32 part = grid_thread() / kPartThreads; part < work.steps * batches * kPartsPerSpectrum;
       part += gridDim.x * kBlockParts) {
    const u32 step = part / kPartsPerSpectrum / batches;
    const u32 batch = part / kPartsPerSpectrum % batches;
    bundle_part(work, shared, turn, step, part % kPartsPerSpectrum * kWarpSize,
                batch * groups / batches, (batch + 1) * groups / batches);
    __syncwarp();
    if (lane() == 0) ptx::count_and_release(progress.finished_parts + step);
  }
}

}  // namespace

BundleProgress stream_keybundles(const FourierBundling& work, u32 blocks, Scratch scratch,
                                 StreamView stream) {
  const auto batches =
      static_cast<u32>(ceil_div(work.count, kMostGroups * tuned::kBundledCiphertexts));
  const BundleProgress progress{scratch.take<u32>(work.steps),
                                batches * kPartsPerSpectrum * kPartWarps};
  fill_bytes_async(progress.finished_parts, work.steps, 0, stream);
  launch(bundle_in_order, {blocks, kThreads, sizeof(Shared)}, stream, work, progress);
  return progress;
}

}  // namespace fhegpu::kernels
