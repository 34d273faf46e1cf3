// Large multi-bit batches. The keybundle is never stored. Two blocks of a cluster transform four
// ciphertexts each; then each multiplies half of the slots of all eight, which halves its reads of
// the key and fills the tensor cores.

#include <iterator>

#include "kernels/bootstrap/wide/kernels.hpp"
#include "kernels/bootstrap/wide/row_exchange.cuh"
#include "kernels/bootstrap/wide/warp_accumulator.cuh"
#include "kernels/keybundle/tensor_bundler.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

using Fft = WarpPairFft;
using Bundler = TensorBundler;
using Exchange = RowExchange;

constexpr u32 kThreads = Exchange::kPairs * Fft::kThreads;
constexpr u32 kWarps = kThreads / kWarpSize;

struct Shared {
  SharedRoots roots;
  Fft::RowTwiddles twiddles;
  Exchange::Storage exchange;
};
static_assert(sizeof(Shared) <= 195 * 1024, "more would leave L1 too little for the key's loads");

/// The first blocks to reach a step would wait for its key, so all fetch a share of it ahead. They
/// do so for both ranges of the wave, as one may have too few blocks to fetch its own.
FHEGPU_DEVICE void prefetch_share(const Complex* key, const StepRange& range, u32 step) {
  if (step >= range.steps) return;
  const Complex* const step_key = key + size_t{range.first_step + step} * Bundler::kStepSize;
  constexpr u32 kShares = 128;
  constexpr u32 kShare = Bundler::kStepSize / kShares;
  for (u32 share = blockIdx.x % kShares; share < kShares; share += gridDim.x) {
    ptx::prefetch_bulk(step_key + share * kShare, kShare);
  }
}

/// Multiplies the digits at a run of slots by their bundles, in place. Neighbouring lanes have the
/// two rows of a column; they swap values so that each has both rows at every other slot.
FHEGPU_DEVICE void multiply(Exchange::Slot* slots, u32 row, const Bundler::Run& bundles) {
  const u32 own = Bundler::spectrum() % 2;
  const u32 column = Bundler::spectrum() / 2;
  Complex products[Bundler::kRunSlots / 2];
  FHEGPU_UNROLL
  for (u32 s = 0; s < Bundler::kRunSlots; s += 2) {
    const Complex* const digits = slots[s + own].rows[row];
    const Complex kept = own == 0 ? bundles[s] : bundles[s + 1];
    const Complex given = own == 0 ? bundles[s + 1] : bundles[s];
    products[s / 2] = multiply_add(digits[1 - own], from_neighbour(given), digits[own] * kept);
  }
  __syncwarp();
  FHEGPU_UNROLL
  for (u32 s = 0; s < Bundler::kRunSlots; s += 2) {
    slots[s + own].rows[row][column] = products[s / 2];
  }
}

/// A warp's rows of the external products. The key comes two runs ahead and the monomials one.
FHEGPU_DEVICE void multiply_by_bundles(Shared& shared, const Exchange& exchange,
                                       const Bundler& bundler, const Complex* step_key, u32 step) {
  constexpr u32 kRowRuns = Exchange::kBlockSlots / Bundler::kRunSlots;
  constexpr u32 kRuns = kRowRuns * Fft::kRadix / kWarps;
  constexpr u32 kAhead = 2;
  const auto row = [](u32 run) { return threadIdx.x / kWarpSize + run / kRowRuns * kWarps; };
  const auto first_slot = [&](u32 run) {
    return Fft::node_of_row(row(run)) * Fft::kRadix + Exchange::rank() * Exchange::kBlockSlots +
           run % kRowRuns * Bundler::kRunSlots;
  };
  Bundler::KeyRun key[kAhead];
  FHEGPU_UNROLL
  for (u32 run = 0; run < kAhead; ++run) key[run].load(step_key, first_slot(run));
  Exchange::Slot* const slots = shared.exchange.of(Bundler::ciphertext()).slots;
  Bundler::Monomials monomials = bundler.look_up(shared.roots, first_slot(0));
  exchange.await_spectra(step);

#pragma unroll 1
  for (u32 first = 0; first < kRuns; first += kRowRuns) {
    FHEGPU_UNROLL
    for (u32 i = 0; i < kRowRuns; ++i) {
      const u32 run = first + i;
      const Bundler::Monomials next = bundler.look_up(shared.roots, first_slot(run + 1));
      Bundler::Run bundles;
      bundler.bundle(bundles, monomials, key[i % kAhead]);
      key[i % kAhead].load(step_key, first_slot(run + kAhead), run + kAhead < kRuns);
      multiply(slots + i * Bundler::kRunSlots, row(run), bundles);
      monomials = next;
    }
  }
}

__global__ __launch_bounds__(kThreads, 1) void wide_multi_bit(
    const __grid_constant__ Rotation rotation, const __grid_constant__ Wave wave,
    const __grid_constant__ Fft::UniformTwiddles twiddles) {
  Shared& shared = *dynamic_shared<Shared>();
  shared.twiddles.load(rotation.fourier);
  shared.roots.load(rotation.fourier);
  if (threadIdx.x == 0) shared.exchange.initialize();
  ptx::sync_cluster();

  const BlockWork work(rotation, wave, blockIdx.x / Exchange::kBlocks);
  // Warps past the end of the batch repeat its last ciphertext, and store nothing.
  const u32 first = work.subbatch() * tuned::kBundledCiphertexts;
  const u32 wanted = first + Exchange::ciphertext();
  const u32 ciphertext = min(wanted, rotation.count - 1);
  const u32 bundled = min(first + Bundler::ciphertext(), rotation.count - 1);
  const Fft fft(shared.exchange.pairs[Fft::pair()].tiles, shared.twiddles, twiddles);
  const Exchange exchange(shared.exchange);
  WarpAccumulator accumulator(work.input(ciphertext, Fft::polynomial()));

  const Complex* const key = rotation.key.values + size_t{work.first_step()} * Bundler::kStepSize;
  for (u32 step = 0; step < work.steps(); ++step) {
    const Complex* const step_key = key + size_t{step} * Bundler::kStepSize;
    if (threadIdx.x < std::size(wave.ranges))
      prefetch_share(rotation.key.values, wave.ranges[threadIdx.x], step);
    __syncwarp();
    const Bundler bundler(rotation.degrees.of_step(bundled, work.first_step() + step));

    Fft::Values x;
    accumulator.decompose(rotation.shape.gadget.base_log, x);
    fft.forward_columns(x, [] {});
    fft.read_row(x);
    exchange.release();
    fft.start_row(x);
    exchange.send(fft, x);
    multiply_by_bundles(shared, exchange, bundler, step_key, step);
    exchange.fetch(x, step);
    fft.inverse_row(x);
    exchange.await_tiles();
    fft.write_row(x);
    fft.inverse_columns(x, [&](int r, Complex scaled) { accumulator.set(r, scaled); });
  }
  // A block's shared memory must outlive the other's accesses to it.
  ptx::sync_cluster();
  if (wanted == ciphertext) {
    accumulator.store(work.output(ciphertext, Fft::polynomial()));
  }
}

}  // namespace

void launch_wide_multi_bit(const Rotation& rotation, const Wave& wave, StreamView stream) {
  launch(
      wide_multi_bit,
      {size_t{wave.subbatches()} * Exchange::kBlocks, kThreads, sizeof(Shared), Exchange::kBlocks},
      stream, rotation, wave, Fft::UniformTwiddles::get());
}

}  // namespace fhegpu::kernels
