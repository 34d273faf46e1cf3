// Small batches, where only the latency of one step counts. A block of 128 threads transforms both
// polynomials' digits, one's arithmetic hiding the other's trips through shared memory. It then
// makes both polynomials of the product or, in a cluster of two, one.

#include "kernels/bootstrap/chunk.hpp"
#include "kernels/bootstrap/narrow/key_ring.cuh"
#include "kernels/bootstrap/narrow/mailbox.cuh"
#include "kernels/bootstrap/narrow/quad_accumulator.cuh"
#include "kernels/keybundle/streamed.hpp"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/sync.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

using Fft = QuadFft;

struct Unused {};

template <int Columns, class Words, bool MultiBit>
struct Shared {
  using Polynomial = QuadPolynomial<Words>;

  KeyRing<Columns> key;
  Fft::TransposeTile tiles[tuned::kGlweSize];
  std::conditional_t<Columns == 1, Mailbox<QuadDigits, Fft::kThreads>, Unused> mailbox;
  std::conditional_t<MultiBit, Unused, typename Polynomial::Window> windows[Columns];
};

FHEGPU_DEVICE void add_product(Fft::Values& sum, const Fft::Values& digits, const Complex* spectrum,
                               bool is_first) {
  spectrum += transposed(Fft::kRadix * Fft::thread());
  FHEGPU_UNROLL
  for (u32 r = 0; r < Fft::kRadix; ++r) {
    sum[r] = multiply_add(digits[r], spectrum[transposed(r)], is_first ? Complex{} : sum[r]);
  }
}

/// The blind rotation of `Columns` polynomials, from polynomial `own` on.
template <int Columns, class Words, bool MultiBit>
FHEGPU_DEVICE void rotate_polynomials(const Rotation& rotation, const BlockWork& work,
                                      Shared<Columns, Words, MultiBit>& shared, u32 own) {
  const u32 ciphertext = work.subbatch();
  constexpr bool kInCluster = Columns == 1;
  const Words words(rotation.shape.gadget, Fft::cell(0));
  const Fft fft(shared.tiles, rotation.fourier);
  QuadPolynomial<Words> accumulators[Columns];
  FHEGPU_UNROLL
  for (int c = 0; c < Columns; ++c) {
    accumulators[c].load(work.input(ciphertext, own + c));
  }

  const u32* const degrees = rotation.degrees.of_step(ciphertext, work.first_step());
  u32 next_degree = degrees[0];
  u32 stage = 0;
  // Counting down frees the register that the bound would take.
  for (u32 step = 0, left = work.steps(); left > 0; ++step, --left) {
    const u32 degree = next_degree;
    if constexpr (!MultiBit) {
      FHEGPU_UNROLL
      for (int c = 0; c < Columns; ++c) accumulators[c].write(shared.windows[c]);
      Fft::sync();
      // In the last step this reads the body's degree, which is in bounds and unused.
      next_degree = degrees[step + 1];
    }
    const auto multiplicand = [&](int c) {
      if constexpr (MultiBit) {
        return accumulators[c];
      } else {
        return accumulators[c].rotation_change(degree, shared.windows[c]);
      }
    };

    Fft::Values sums[Columns];
    for (int level = 0; level < words.levels(); ++level) {
      QuadDigits digits[Columns];
      FHEGPU_UNROLL
      for (int c = 0; c < Columns; ++c) digits[c] = multiplicand(c).decompose(words, level);
      const u32 turn = step * words.levels() + level;
      if constexpr (kInCluster) {
        shared.mailbox.send(digits[0], turn, 1 - own);
        // The compiler would otherwise send only after the transform that is to hide the transfer.
        ptx::scheduling_fence();
      }
      Fft::Values spectra[tuned::kGlweSize];
      const auto convert = [&](int p) {
        if constexpr (kInCluster) {
          (p == 0 ? digits[0] : shared.mailbox.receive(turn)).convert(spectra[p]);
        } else {
          digits[p].convert(spectra[p]);
        }
      };
      fft.forward(spectra, convert, [&] {
        KeyRing<Columns>::hand_over();
        if constexpr (kInCluster) shared.mailbox.release();
      });
      const auto& key = shared.key.take(stage);
      FHEGPU_UNROLL
      for (int c = 0; c < Columns; ++c) {
        add_product(sums[c], spectra[0], key[c][own], level == 0);
        add_product(sums[c], spectra[1], key[c][1 - own], false);
      }
    }
    fft.inverse(sums);
    FHEGPU_UNROLL
    for (int c = 0; c < Columns; ++c) accumulators[c].template accumulate<MultiBit>(sums[c]);
  }
  FHEGPU_UNROLL
  for (int c = 0; c < Columns; ++c) {
    accumulators[c].store(work.output(ciphertext, own + c));
  }
}

/// A multi-bit rotation reads each ciphertext's keybundles in place of the key.
template <int Columns, class Words, bool MultiBit>
__global__ __launch_bounds__(KeyRing<Columns>::kThreads,
                             1) void narrow(const __grid_constant__ Rotation rotation,
                                            const __grid_constant__ Wave wave,
                                            const BundleProgress progress) {
  constexpr bool kInCluster = Columns == 1;
  auto& shared = *dynamic_shared<Shared<Columns, Words, MultiBit>>();
  const u32 index = kInCluster ? blockIdx.x / 2 : blockIdx.x;
  // A multi-bit batch has no split tail, and telling the compiler so saves registers.
  const BlockWork work = MultiBit ? BlockWork(rotation, index) : BlockWork(rotation, wave, index);
  const u32 own = kInCluster ? blockIdx.x % 2 : 0;
  if constexpr (kInCluster) {
    if (threadIdx.x == 0) shared.mailbox.initialize();
    ptx::sync_cluster();
  }
  if (threadIdx.x < Fft::kThreads) {
    rotate_polynomials(rotation, work, shared, own);
  } else {
    shared.key.feed(
        rotation.key.spectrum(rotation.ggsw(work.subbatch(), work.first_step()), 0, own),
        work.steps(), rotation.shape.gadget.levels, progress);
  }
  // The step counters have ordered all that this kernel read. This wait only keeps the stream's
  // later work behind the kernel that wrote the keybundles.
  ptx::await_prerequisite_kernel();
}

template <int Columns, class Words, bool MultiBit>
void launch_narrow(const Rotation& rotation, const Wave& wave, BundleProgress progress,
                   StreamView stream) {
  constexpr u32 kBlocks = tuned::kGlweSize / Columns;
  constexpr size_t kSharedBytes = sizeof(Shared<Columns, Words, MultiBit>);
  static_assert(kSharedBytes > tuned::kSharedBytes / 2, "no two blocks share a multiprocessor");
  static_assert(kSharedBytes <= tuned::kSharedBytes);
  launch(narrow<Columns, Words, MultiBit>,
         {.blocks = size_t{wave.subbatches()} * kBlocks,
          .threads = KeyRing<Columns>::kThreads,
          .shared_bytes = kSharedBytes,
          .cluster_blocks = kBlocks,
          .dependent_launch = progress.finished_warps != nullptr},
         stream, rotation, wave, progress);
}

template <int Columns>
auto launcher_of(bool half_words, bool multi_bit) {
  if (multi_bit) {
    return half_words ? launch_narrow<Columns, HalfWords, true>
                      : launch_narrow<Columns, WholeWords, true>;
  }
  return half_words ? launch_narrow<Columns, HalfWords, false>
                    : launch_narrow<Columns, WholeWords, false>;
}

}  // namespace

void rotate(const NarrowPlan& plan, const Chunk& chunk, Scratch scratch, StreamView stream) {
  Rotation rotation = chunk.rotation;
  const bool multi_bit = rotation.shape.multi_bit();
  const NarrowPlan::Arrays arrays = plan.take_arrays(rotation.count, scratch);
  chunk.switch_inputs(stream, plan.streams_bundles() ? arrays.step_counters : nullptr);

  BundleProgress progress;
  if (multi_bit) {
    const FourierBundling work = chunk.bundling(0, rotation.shape.steps(), arrays.bundles);
    rotation = chunk.rotation_by(work);
    if (plan.streams_bundles()) {
      progress = stream_keybundles(work, plan.writing_blocks(rotation.count), arrays.step_counters,
                                   stream);
    } else {
      fourier_keybundles(work, stream);
    }
  }
  const auto launcher = plan.blocks_per_ciphertext == 2
                            ? launcher_of<1>(plan.half_words, multi_bit)
                            : launcher_of<2>(plan.half_words, multi_bit);
  chunk.for_each_wave(/*subbatch_size=*/1,
                      [&](const Wave& wave) { launcher(rotation, wave, progress, stream); });
}

}  // namespace fhegpu::kernels
