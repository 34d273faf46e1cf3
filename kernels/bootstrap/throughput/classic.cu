// The classic throughput kernel: the blind rotation (bootstrap.hpp) of large batches at k = 1, N =
// 2048 and one level. Each step is a CMUX, with (x) the external product:
//
//     ACC += GGSW_i (x) (ACC * X^d_i - ACC)
//
// A thread block has two groups of four warps. A group keeps the accumulators of one or two
// ciphertexts in its registers for the whole rotation:
//
//     as coefficients   a thread has some columns of one polynomial (accumulator.cuh)
//     as spectra        a thread has the same slots of the mask and the body (the FFT's class)
//
// The groups share each GGSW, which the tensor memory accelerator (TMA) fetches while they work.
// One runs a little behind the other, so that each one's arithmetic fills the other's waits.
//
// The step follows Chillotti et al. (2020).

#include "kernels/bootstrap/accumulator.cuh"
#include "kernels/bootstrap/throughput/launchers.hpp"
#include "kernels/fft/quad_fft.cuh"
#include "kernels/fft/radix_16_fft.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bootstrap {
namespace {

constexpr u32 kGroups = 2;
constexpr u32 kThreads = kGroups * tuned::kGroupThreads;

/// The current step's GGSW in shared memory. The last group to finish with it fetches the next.
class SharedGgsw {
 public:
  /// The distance between two spectra. The second half of each starts 16 bytes further along the
  /// banks than the first, as Radix16Fft reads both halves at once.
  static constexpr u32 kPitch = tuned::kSlots + 1;

  /// Starts fetching the first GGSW. One thread calls this, and a barrier must follow.
  FHEGPU_DEVICE void start(const Complex* first) {
    finished_groups_ = 0;
    ready_.initialize(1 + kGroups);
    fetch(first);
  }

  /// Says that this group is about to transpose its columns. This orders no access, and only paces
  /// the groups: await() waits for both to get so far, which keeps them within about a sixth of a
  /// step of each other. Left alone they settle twice as far apart, where they are 5% slower.
  FHEGPU_DEVICE void approach() {
    if (is_leader()) ready_.arrive();
  }

  FHEGPU_DEVICE void await(u32 step) { ready_.await(step); }

  /// Returns where a slot of the first spectrum lies.
  [[nodiscard]] FHEGPU_DEVICE const Complex* at(u32 slot) const {
    return values_ + transposed(slot) + slot / kHalf;
  }

  /// Says that this group has finished with the GGSW of `step`, and passed a barrier since.
  FHEGPU_DEVICE void release(const Complex* first, u32 step, u32 steps) {
    if (is_leader() && step + 1 < steps &&
        ptx::count_in_block(finished_groups_, kGroups) == kGroups - 1) {
      ptx::fence_shared_for_bulk_copies();
      fetch(first + size_t{step + 1} * kSize);
    }
    __syncwarp();
  }

 private:
  static constexpr u32 kSpectra = tuned::kGlweSize * tuned::kGlweSize;
  static constexpr u32 kSize = kSpectra * tuned::kSlots;
  static constexpr u32 kHalf = tuned::kSlots / 2;

  FHEGPU_DEVICE static bool is_leader() { return threadIdx.x % tuned::kGroupThreads == 0; }

  /// Starts the bulk copies of a GGSW. Each runs from the middle of one spectrum to that of the
  /// next.
  FHEGPU_DEVICE void fetch(const Complex* ggsw) {
    ready_.arrive_expecting(kSize * sizeof(Complex));
    FHEGPU_UNROLL
    for (u32 piece = 0; piece <= kSpectra; ++piece) {
      const u32 begin = piece == 0 ? 0 : piece * tuned::kSlots - kHalf;
      const u32 end = min(piece * tuned::kSlots + kHalf, kSize);
      ptx::copy_bulk(values_ + begin + piece, ggsw + begin, end - begin, ready_);
    }
  }

  Complex values_[kSpectra * kPitch];
  ptx::TransactionBarrier ready_;
  u32 finished_groups_;
};

template <class Fft>
struct Shared {
  struct Group {
    typename Fft::Tile tiles[Fft::kPolynomials];
    std::array<Window, Fft::kLendsTile ? 0 : Fft::kPolynomials> windows;

    FHEGPU_DEVICE Window& window(u32 polynomial) {
      static_assert(sizeof(tiles[0]) >= sizeof(Window));
      return Fft::kLendsTile ? reinterpret_cast<Window&>(tiles[polynomial]) : windows[polynomial];
    }
  };

  SharedGgsw ggsw;
  Group groups[kGroups];
  typename Fft::Storage twiddles;
};

/// The kernel that this file's opening describes. Each block takes one subbatch of `wave`. `Fft` is
/// Radix16Fft, with two ciphertexts in a group, or a QuadFft with one.
template <class Fft>
__global__ __launch_bounds__(kThreads,
                             1) void throughput_classic(const __grid_constant__ Rotation rotation,
                                                        const __grid_constant__ Wave wave) {
  using Words = Accumulator<Fft::kPolynomials>;
  auto& shared = *dynamic_shared<Shared<Fft>>();
  const BlockWork work(rotation, wave, blockIdx.x);
  const Complex* const key = rotation.key.spectrum(work.first_step(), 0, 0);
  if (threadIdx.x == 0) shared.ggsw.start(key);
  shared.twiddles.load(rotation.fourier);
  __syncthreads();

  const u32 warp = uniform_warp_index();
  const u32 group = warp / (tuned::kGroupThreads / kWarpSize);
  const auto sync_group = [&] { ptx::sync_threads<tuned::kGroupThreads>(1 + group); };
  const u32 in_group = Words::polynomial_of(warp) % Fft::kPolynomials;
  const u32 in_batch = work.subbatch() * kGroups * Fft::kPolynomials + Words::polynomial_of(warp);
  // Warps past the end of the batch repeat its last ciphertext, and store nothing.
  const u32 ciphertext = min(in_batch / tuned::kGlweSize, rotation.count - 1);
  const Fft fft(shared.groups[group].tiles, shared.twiddles, rotation.fourier, in_group,
                Words::first_column());
  Window& window = shared.groups[group].window(in_group);
  Words accumulator(work.input(ciphertext, in_batch % tuned::kGlweSize),
                    rotation.shape.pbs.base_log);
  accumulator.write(window);

  const Complex* const ggsw = shared.ggsw.at(Fft::first_slot());
  const u32 steps = work.steps();
  const u32* const degrees = rotation.degrees.of_step(ciphertext, work.first_step());
  u32 degree = degrees[0];
  for (u32 step = 0; step < steps; ++step) {
    const typename Words::Sources sources(degree);
    Fft::kLendsTile ? __syncwarp() : sync_group();
    // In the last step this reads the body's degree, which is in bounds and unused.
    degree = degrees[step + 1];
    typename Fft::Values x;
    fft.forward_columns(
        x, [&](int offset) { return accumulator.rotation_digits(window, sources, offset); });
    shared.ggsw.approach();
    sync_group();
    fft.multiply_rows(
        x, [&] { shared.ggsw.await(step); },
        [&](int k) { multiply_slot<SharedGgsw::kPitch>(x, k, ggsw + transposed(k)); });
    sync_group();
    shared.ggsw.release(key, step, steps);
    fft.inverse_columns(
        x, [&](int offset, Complex scaled) { accumulator.add(offset, scaled); },
        [&](int offset) { accumulator.write(window, offset); });
  }
  if (in_batch / tuned::kGlweSize == ciphertext) {
    accumulator.store(work.output(ciphertext, in_batch % tuned::kGlweSize));
  }
}

template <class Fft>
void launch_with(const Rotation& rotation, const Wave& wave, StreamView stream) {
  static_assert(sizeof(Shared<Fft>) <= tuned::kSharedBytes);
  launch(throughput_classic<Fft>, {wave.subbatches(), kThreads, sizeof(Shared<Fft>)}, stream,
         rotation, wave);
}

}  // namespace

ThroughputLauncher classic_launcher(const Settings& settings) {
  // The instance follows from the ciphertexts of a block, as the grid does.
  using Quad = fft::QuadFft<2, fft::RegisterTwiddles>;
  constexpr u32 kQuadCiphertexts = kGroups * Quad::kPolynomials / tuned::kGlweSize;
  return settings.ciphertexts == kQuadCiphertexts ? launch_with<Quad>
                                                  : launch_with<fft::Radix16Fft>;
}

}  // namespace fhegpu::kernels::bootstrap
