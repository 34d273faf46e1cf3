// Keybundles as FFT spectra, for any shape. Multiplying by a monomial is pointwise there, so for
// each ciphertext, step, spectrum of a GGSW and slot s:
//
//     bundle[s] = sum over terms j of (X^degree_j)[s] * key_j[s]
//
// A thread block takes 128 neighbouring slots of one step, a slot for each thread. A thread holds
// that slot of all terms of a group of two spectra in registers while it goes through the batch, so
// the key is read once. In each template, `Terms` is 2^g, the GGSWs of a step.
//
// The sum is the one that TFHE-rs's multi-bit bootstrap forms.

#include "kernels/bootstrap/general/slot_product.hpp"
#include "kernels/bootstrap/keybundle/keybundle.hpp"
#include "kernels/bootstrap/schedule.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/fft/shared_roots.cuh"
#include "kernels/ptx/memory.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bootstrap {
namespace {

constexpr u32 kThreads = 128;
/// The spectra in a group. They share each look-up of a monomial.
constexpr u32 kSpectra = 2;

FHEGPU_HOST_DEVICE u32 blocks_per_spectrum(const FourierGgsws& key) { return key.slots / kThreads; }

/// Returns the groups into which the spectra of a GGSW fall.
FHEGPU_HOST_DEVICE u32 groups(const FourierGgsws& key) {
  return static_cast<u32>(ceil_div(key.spectra(), kSpectra));
}

/// Stores a warp's 32 slots of a keybundle in SlotOrder::kTransposed, where slots that are 8 apart
/// are neighbours. The lanes swap values first, so that each four write neighbouring positions.
FHEGPU_DEVICE void store_transposed(Complex* spectrum, u32 slot, Complex value) {
  const u32 lane = slot % kWarpSize;
  const u32 from = lane % 4 * 8 + lane / 4;
  spectrum[transposed(slot - lane + from)] = {__shfl_sync(~0U, value.re, static_cast<int>(from)),
                                              __shfl_sync(~0U, value.im, static_cast<int>(from))};
}

/// Writes this thread's slot of one group of spectra, for one step of every ciphertext. `Roots` is
/// the table of the monomials: FourierTables in global memory, or SharedRoots.
template <int Terms, class Roots>
FHEGPU_DEVICE void bundle_group(const FourierBundling& work, const Roots& roots, u32 step,
                                u32 group) {
  const FourierGgsws& key = work.key;
  const u32 slot = blockIdx.x % blocks_per_spectrum(work.key) * kThreads + threadIdx.x;
  // An odd count of spectra leaves the last group one short; it repeats its last.
  u32 offsets[kSpectra];
  Complex terms[kSpectra][Terms];
  FHEGPU_UNROLL
  for (u32 i = 0; i < kSpectra; ++i) {
    offsets[i] = min(group * kSpectra + i, key.spectra() - 1) * key.slots;
    FHEGPU_UNROLL
    for (u32 term = 0; term < Terms; ++term) {
      terms[i][term] = ptx::load_once(key.spectrum(step * Terms + term, 0, 0) + offsets[i] + slot);
    }
  }

  // Each lane fetches one term's degree, a ciphertext ahead.
  u32 next_degree = work.degrees.of_step(0, step)[threadIdx.x % Terms];
  for (u32 ciphertext = 0; ciphertext < work.count; ++ciphertext) {
    u32 degrees[Terms];
    FHEGPU_UNROLL
    for (int term = 0; term < Terms; ++term) degrees[term] = __shfl_sync(~0U, next_degree, term);
    next_degree =
        work.degrees.of_step(min(ciphertext + 1, work.count - 1), step)[threadIdx.x % Terms];

    const Monomials<Terms> monomials(roots, degrees, slot);
    Complex* const bundle = work.bundles.spectrum(size_t{ciphertext} * work.steps + step, 0, 0);
    Complex sums[kSpectra];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSpectra; ++i) sums[i] = monomials.bundle(terms[i]);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSpectra; ++i) store_transposed(bundle + offsets[i], slot, sums[i]);
  }
}

/// Forms keybundles with one group of spectra in each block. The grid is [step][group][128 slots].
template <int Terms>
__global__ __launch_bounds__(kThreads, 3) void bundle_one_group(
    const __grid_constant__ FourierBundling work) {
  const u32 part = blockIdx.x / blocks_per_spectrum(work.key);
  bundle_group<Terms>(work, work.tables, part / groups(work.key), part % groups(work.key));
}

/// Forms keybundles at N = 2048, with the roots of unity in shared memory. A monomial is then one
/// load rather than two and a product, and loads are what limits this kernel. A block goes through
/// all groups, so the grid is [step][128 slots].
template <int Terms>
__global__ __launch_bounds__(kThreads, 3) void bundle_with_shared_roots(
    const __grid_constant__ FourierBundling work) {
  fft::SharedRoots& roots = *dynamic_shared<fft::SharedRoots>();
  roots.load(work.tables);
  __syncthreads();
  for (u32 group = 0; group < groups(work.key); ++group) {
    bundle_group<Terms>(work, roots, blockIdx.x / blocks_per_spectrum(work.key), group);
  }
}

}  // namespace

void fourier_keybundles(const FourierBundling& work, StreamView stream, bool may_vary) {
  if (work.key.order != SlotOrder::kNatural) {
    throw Failure("these keybundles take a key in natural order");
  }
  if (work.count == 0) return;
  const size_t blocks = size_t{work.steps} * blocks_per_spectrum(work.key);
  with_terms(work.degrees.terms, [&](auto terms) {
    if ((may_vary || work.key.limbs.exact()) &&
        bundles_with_shared_roots(work.key.slots, work.count)) {
      launch(bundle_with_shared_roots<terms>, {blocks, kThreads, sizeof(fft::SharedRoots)}, stream,
             work);
    } else {
      launch(bundle_one_group<terms>, {blocks * groups(work.key), kThreads}, stream, work);
    }
  });
}

}  // namespace fhegpu::kernels::bootstrap
