// Small batches, where only the latency of one step counts. A block of 128 threads transforms both
// polynomials' digits, one's arithmetic hiding the other's trips through shared memory. It then
// makes both polynomials of the product or, in a cluster of two, one.

#include "kernels/block/key_ring.cuh"
#include "kernels/block/mailbox.cuh"
#include "kernels/block/quad_accumulator.cuh"
#include "kernels/math/dispatch.hpp"
#include "kernels/pbs/rotation_kernels.hpp"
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
  Fft::Sheet sheets[tuned::kGlweSize];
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
FHEGPU_DEVICE void rotate(const Rotation& rotation, const Leg& leg,
                          Shared<Columns, Words, MultiBit>& shared, u32 own) {
  const u32 ciphertext = leg.team();
  constexpr bool kInCluster = Columns == 1;
  const Words words(rotation.shape.gadget, Fft::cell(0));
  const Fft fft(shared.sheets, rotation.fourier);
  QuadPolynomial<Words> accumulators[Columns];
  FHEGPU_UNROLL
  for (int c = 0; c < Columns; ++c) {
    accumulators[c].load(leg.input(ciphertext, own + c));
  }

  const u32* const degrees = rotation.degrees.of_step(ciphertext, leg.first_step());
  u32 next_degree = degrees[0];
  u32 stage = 0;
  // Counting down frees the register that the bound would take.
  for (u32 step = 0, left = leg.steps(); left > 0; ++step, --left) {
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
      fft.forward(spectra, convert, KeyRing<Columns>::hand_over);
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
    accumulators[c].store(leg.output(ciphertext, own + c));
  }
}

/// A multi-bit rotation reads each ciphertext's keybundles in place of the key.
template <int Columns, class Words, bool MultiBit>
__global__ __launch_bounds__(KeyRing<Columns>::kThreads,
                             1) void narrow(const __grid_constant__ Rotation rotation,
                                            const __grid_constant__ RelayRound round,
                                            const BundleProgress progress) {
  constexpr bool kInCluster = Columns == 1;
  auto& shared = *dynamic_shared<Shared<Columns, Words, MultiBit>>();
  const u32 place = kInCluster ? blockIdx.x / 2 : blockIdx.x;
  // Keybundles are not relayed; knowing so spares the registers.
  const Leg leg = MultiBit ? Leg(rotation, place) : Leg(rotation, round, place);
  const u32 own = kInCluster ? blockIdx.x % 2 : 0;
  if constexpr (kInCluster) {
    if (threadIdx.x == 0) shared.mailbox.initialize();
    ptx::sync_cluster();
  }
  if (threadIdx.x < Fft::kThreads) {
    rotate(rotation, leg, shared, own);
  } else {
    shared.key.feed(rotation.key.spectrum(rotation.ggsw(leg.team(), leg.first_step()), 0, own),
                    leg.steps(), rotation.shape.gadget.levels, progress);
  }
  // The progress orders all that this reads; this keeps the stream's later work behind both
  // kernels.
  ptx::await_previous_kernel();
}

template <int Columns, class Words, bool MultiBit>
void launch_narrow(const Rotation& rotation, const RelayRound& round, BundleProgress progress,
                   StreamView stream) {
  constexpr u32 kBlocks = tuned::kGlweSize / Columns;
  constexpr size_t kSharedBytes = sizeof(Shared<Columns, Words, MultiBit>);
  static_assert(kSharedBytes > tuned::kSharedBytes / 2, "no two blocks share a multiprocessor");
  static_assert(kSharedBytes <= tuned::kSharedBytes);
  launch(narrow<Columns, Words, MultiBit>,
         {.blocks = size_t{round.teams()} * kBlocks,
          .threads = KeyRing<Columns>::kThreads,
          .shared_bytes = kSharedBytes,
          .cluster_blocks = kBlocks,
          .overlaps_previous = progress.finished_warps != nullptr},
         stream, rotation, round, progress);
}

}  // namespace

void rotate_narrow(const Rotation& rotation, const RotationPlan& plan, const RelayRound& round,
                   BundleProgress progress, StreamView stream) {
  with_constant<1, 2>(plan.kernel == RotationKernel::kNarrowCluster ? 1 : 2, [&](auto columns) {
    with_constant<0, 1>(rotation.shape.multi_bit() ? 1 : 0, [&](auto multi_bit) {
      const auto launcher = plan.half_words ? launch_narrow<columns, HalfWords, multi_bit == 1>
                                            : launch_narrow<columns, WholeWords, multi_bit == 1>;
      launcher(rotation, round, progress, stream);
    });
  });
}

}  // namespace fhegpu::kernels
