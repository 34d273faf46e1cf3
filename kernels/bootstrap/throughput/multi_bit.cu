// The multi-bit throughput kernel: the blind rotation (bootstrap.hpp) of large batches at k = 1, N
// = 2048, one level and groups of 4 key bits. With (x) the external product, each step is
//
//     ACC = (sum over the 16 terms j of GGSW_ij * X^d_ij) (x) ACC
//
// The tensor cores form that sum, the keybundle, for eight ciphertexts at a time
// (tensor_bundler.cuh), and it is never stored. So a cluster has eight ciphertexts, whether it has
// two or four thread blocks, and divides its work in two ways (slot_exchange.cuh):
//
//     in the transforms   a block has its own ciphertexts, in the registers of groups of four warps
//     in the product      a block has a share of the slots of all eight, and reads only that share
//                         of the key; each warp takes runs of four slots in turn
//
// Clusters of two have the highest throughput, and those of four finish a small batch sooner.
//
// The step follows the multi-bit bootstrap of TFHE-rs.

#include <iterator>

#include "kernels/bootstrap/accumulator.cuh"
#include "kernels/bootstrap/chunk.hpp"
#include "kernels/bootstrap/throughput/launchers.hpp"
#include "kernels/bootstrap/throughput/slot_exchange.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bootstrap {
namespace {

using Bundler = TensorBundler;

template <class Exchange>
struct Shared {
  typename Exchange::Storage exchange;
  CoarseRoots roots;
  typename Exchange::Fft::Storage twiddles;
};

/// Prefetches this block's share of the key for one step of `range` into L2, since the first blocks
/// to reach a step would otherwise wait for device memory. Every block does so for both ranges of
/// the wave, as one range may have too few blocks to fetch its own.
FHEGPU_DEVICE void prefetch_share(const Complex* key, const StepRange& range, u32 step) {
  if (step >= range.steps) return;
  const Complex* const step_key = key + size_t{range.first_step + step} * Bundler::kStepSize;
  // About this many blocks run at once, however many waves the grid has.
  constexpr u32 kShares = 128;
  constexpr u32 kShare = Bundler::kStepSize / kShares;
  for (u32 share = blockIdx.x % kShares; share < kShares; share += gridDim.x) {
    ptx::prefetch_bulk(step_key + share * kShare, kShare);
  }
}

/// One warp's part of a step's external products: those of all eight ciphertexts, at the warp's
/// runs of slots. `Exchange` is the kernel's SlotExchange.
///
/// Two neighbouring lanes get the two rows of one column of a keybundle. The even lane makes that
/// polynomial of the product at the even slots, and the odd lane at the odd ones. At its own slots
/// each has the value on the diagonal (TensorBundler::spectrum()), and gets the other from its
/// neighbour.
template <class Exchange>
class WarpProduct {
 public:
  /// Starts loading the first run's key.
  FHEGPU_DEVICE WarpProduct(const Exchange& exchange, const Complex* step_key)
      : exchange_(exchange), source_(step_key, exchange.first_slot()) {
    FHEGPU_UNROLL
    for (u32 s = 0; s < Bundler::kRunSlots; ++s) source_.load(key_[s], s);
  }

  /// Waits for the digits, and replaces them by the products. While the tensor cores sum the terms
  /// of one run, the warp loads that run's digits, and the next one's monomials and key.
  FHEGPU_DEVICE void multiply(const Bundler& bundler, const CoarseRoots& roots, u32 step) {
    const u32 first_slot = exchange_.first_slot();
    Bundler::Monomials monomials = bundler.monomials(bundler.look_up(roots, first_slot));
    // These are the lane's first values, as [parity of the run][its own polynomial, the other one].
    Complex* values[2][2];
    FHEGPU_UNROLL
    for (u32 i = 0; i < 4; ++i) {
      values[i / 2][i % 2] = exchange_.value(lane() / 2 % 2 ^ i % 2, lane() % 2, i / 2);
    }
    const bool is_even = ptx::opaque(lane() % 2) == 0;
    exchange_.await_digits(step);

    FHEGPU_UNROLL
    for (u32 run = 0; run < Exchange::kWarpRuns; ++run) {
      const auto value = [&](u32 other, u32 pair) -> Complex& {
        return values[run % 2][other][run - run % 2 + pair * Exchange::kPairPitch];
      };
      const u32 next_run = (run + 1) * Exchange::Fft::kRadix;
      // Replaces the part of the key that the n-th mma has read.
      const auto reload = [&](int n) {
        const u32 s = Bundler::nth_slot(n);
        if (run + 1 < Exchange::kWarpRuns) source_.load(key_[s], next_run + s);
      };
      Complex digits[kPairs][2];
      Bundler::Monomials coarse;
      const Bundler::Sums sums = bundler.bundle(monomials, key_, [&](int n) {
        if (n > 0) reload(n - 1);
        if (n != 2) return;
        coarse = bundler.look_up(roots, first_slot + next_run);
        FHEGPU_UNROLL
        for (u32 i = 0; i < 2 * kPairs; ++i) digits[i / 2][i % 2] = value(i % 2, i / 2);
      });
      reload(Bundler::kRunSlots - 1);
      Complex bundles[Bundler::kRunSlots];
      FHEGPU_UNROLL
      for (u32 s = 0; s < Bundler::kRunSlots; ++s) bundles[s] = sums.at(s);
      monomials = bundler.monomials(coarse);

      Complex products[kPairs];
      FHEGPU_UNROLL
      for (u32 pair = 0; pair < kPairs; ++pair) {
        const Complex even = bundles[2 * pair];
        const Complex odd = bundles[2 * pair + 1];
        products[pair] = SlotProduct(digits[pair][0], is_even ? even : odd)
                             .plus(digits[pair][1], from_neighbour(is_even ? odd : even));
      }
      __syncwarp();  // Other lanes have read the digits that these products overwrite.
      FHEGPU_UNROLL
      for (u32 pair = 0; pair < kPairs; ++pair) value(0, pair) = products[pair];
      ptx::keep_order();
    }
  }

 private:
  static constexpr u32 kPairs = Bundler::kRunSlots / 2;

  const Exchange& exchange_;
  Bundler::KeySource source_;
  Bundler::KeyRun key_;
};

/// The kernel that this file's opening describes. Each cluster of `Blocks` thread blocks takes one
/// subbatch of `wave`.
template <u32 Blocks>
__global__ __launch_bounds__(SlotExchange<Blocks>::kThreads,
                             1) void throughput_multi_bit(const __grid_constant__ Rotation rotation,
                                                          const __grid_constant__ Wave wave) {
  using Exchange = SlotExchange<Blocks>;
  using Fft = typename Exchange::Fft;
  using Words = Accumulator<Fft::kPolynomials>;
  auto& shared = *dynamic_shared<Shared<Exchange>>();
  shared.twiddles.load(rotation.fourier);
  shared.roots.load(rotation.fourier);
  if (threadIdx.x == 0) shared.exchange.initialize();
  ptx::sync_cluster();

  const BlockWork work(rotation, wave, blockIdx.x / Blocks);
  const u32 warp = uniform_warp_index();
  const Exchange exchange(shared.exchange, warp);
  const auto sync_group = [&] { ptx::sync_threads<tuned::kGroupThreads>(1 + exchange.group()); };
  const u32 in_block = Words::polynomial_of(warp);
  // Warps past the end of the batch repeat its last ciphertext, and store nothing.
  const u32 first = work.subbatch() * tuned::kBundledCiphertexts;
  const u32 wanted = first + in_block / tuned::kGlweSize * Blocks + Exchange::rank();
  const u32 ciphertext = min(wanted, rotation.count - 1);
  const u32 bundled = min(first + Bundler::ciphertext(), rotation.count - 1);
  const Fft fft(shared.exchange.groups[exchange.group()].tiles, shared.twiddles, rotation.fourier,
                in_block % Fft::kPolynomials, Words::first_column());
  Words accumulator(work.input(ciphertext, in_block % tuned::kGlweSize),
                    rotation.shape.pbs.base_log);

  const Complex* const key = rotation.key.values + size_t{work.first_step()} * Bundler::kStepSize;
  const auto degrees_of = [&](u32 step) {
    return Bundler::LaneDegrees(rotation.degrees.of_step(bundled, work.first_step() + step));
  };
  // The bundler loads roots from where the degrees say, so those are read well before.
  Bundler::LaneDegrees degrees = degrees_of(0);
  for (u32 step = 0; step < work.steps(); ++step) {
    const Bundler bundler(degrees, exchange.first_slot(), [&](u32 slot, u32 degree) {
      const fft::FourierTables& tables = rotation.fourier;
      return ptx::load_once(&tables.root(tables.exponent(slot, kLog2<tuned::kSlots>) * degree));
    });
    typename Fft::Values x;
    fft.forward_columns(x, [&](int offset) { return accumulator.digits(offset); });
    sync_group();
    fft.load_rows(x);
    exchange.release_memory();
    fft.mix_rows(x, [](int) {});
    WarpProduct product(exchange, key + size_t{step} * Bundler::kStepSize);
    exchange.send_digits(x);
    if (threadIdx.x < std::size(wave.ranges)) {
      prefetch_share(rotation.key.values, wave.ranges[threadIdx.x], step + 1);
    }
    __syncwarp();
    product.multiply(bundler, shared.roots, step);
    __syncthreads();
    exchange.swap_products(x, step);
    degrees = degrees_of(min(step + 1, work.steps() - 1));
    fft.unmix_rows(x);
    sync_group();  // The tiles take the place of the products.
    fft.store_rows(x);
    sync_group();
    fft.inverse_columns(
        x, [&](int offset, Complex scaled) { accumulator.set(offset, scaled); }, [](int) {});
  }
  // A block's shared memory must outlive the others' accesses to it.
  ptx::sync_cluster();
  if (wanted == ciphertext) accumulator.store(work.output(ciphertext, in_block % tuned::kGlweSize));
}

template <u32 Blocks>
void launch_with(const Rotation& rotation, const Wave& wave, StreamView stream) {
  using Exchange = SlotExchange<Blocks>;
  static_assert(sizeof(Shared<Exchange>) <= 195 * 1024,
                "more would leave L1 too little for the key's loads");
  launch(throughput_multi_bit<Blocks>,
         {size_t{wave.subbatches()} * Blocks, Exchange::kThreads, sizeof(Shared<Exchange>), Blocks},
         stream, rotation, wave);
}

ThroughputLauncher multi_bit_launcher(const Settings& settings) {
  return settings.cluster_blocks == 2 ? launch_with<2> : launch_with<4>;
}

}  // namespace

void rotate(const ThroughputPlan& plan, const Chunk& chunk, Scratch /*scratch*/,
            StreamView stream) {
  const ThroughputLauncher launcher = chunk.rotation.shape.multi_bit()
                                          ? multi_bit_launcher(plan.settings)
                                          : classic_launcher(plan.settings);
  chunk.switch_inputs(stream);
  chunk.for_each_wave(plan.settings.ciphertexts,
                      [&](const Wave& wave) { launcher(chunk.rotation, wave, stream); });
}

}  // namespace fhegpu::kernels::bootstrap
