// The latency kernel: the blind rotation (bootstrap.hpp) of small batches at k = 1, N = 2048 and
// one level, where only the time of one step counts. With (x) the external product, each step is
//
//     classic (a CMUX)   ACC += GGSW_i (x) (ACC * X^d_i - ACC)
//     multi-bit          ACC  = keybundle_i (x) ACC, from keybundles that another kernel writes
//
// A ciphertext has one thread block, or a cluster of two with one polynomial of ACC in each:
//
//     threads 0..127     keep the block's polynomials in registers (accumulator.cuh), and have 8
//                        neighbouring slots each of every spectrum (QuadFft)
//     threads 128..159   feed the GGSWs into a ring of buffers in shared memory
//
// A block of a cluster needs the other's digits too. It gets them just before the FFT's last three
// stages and repeats those, since the values can then leave while the tensor cores still work.
//
// In each template, `Columns` is the polynomials of ACC that a block has, and so the columns of a
// GGSW that it reads: 2, or 1 in a cluster. `MultiBit` selects the second formula.
//
// The classic step follows Chillotti et al. (2020), and the multi-bit step follows TFHE-rs.

#include "kernels/bootstrap/accumulator.cuh"
#include "kernels/bootstrap/chunk.hpp"
#include "kernels/bootstrap/keybundle/keybundle.hpp"
#include "kernels/fft/quad_fft.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bootstrap {
namespace {

/// The named barriers of the transforming threads, alone and with the feeding warp.
constexpr u32 kGroupBarrier = 1;
constexpr u32 kHandOverBarrier = 2;

/// A ring of buffers in shared memory through which a ciphertext's GGSWs pass. A piece, which fills
/// one buffer, is `Columns` columns of one. A warp of its own feeds the ring, as
/// starting a bulk copy holds a warp up for hundreds of cycles.
template <int Columns>
class KeyRing {
 public:
  /// The block's threads: a QuadFft's, and then the feeding warp.
  static constexpr u32 kThreads = tuned::kGroupThreads + kWarpSize;
  using Piece = Complex[Columns][tuned::kGlweSize][tuned::kSlots];

  /// The barrier at which all threads meet once for each piece. It tells the transforming threads
  /// that the piece has arrived, and the feeding warp that the piece before it is free.
  FHEGPU_DEVICE static void hand_over() { ptx::sync_threads_unaligned<kThreads>(kHandOverBarrier); }

  /// Returns the piece that was just handed over, and advances `buffer`, which starts at 0.
  FHEGPU_DEVICE const Piece& take(u32& buffer) const {
    const Piece& piece = pieces_[buffer];
    buffer = buffer + 1 == kBuffers ? 0 : buffer + 1;
    return piece;
  }

  /// The whole work of the feeding warp. `first` is the first GGSW's first column that the block
  /// needs. A streamed keybundle is fetched only once `progress` shows that it is written.
  FHEGPU_DEVICE void feed(const Complex* first, u32 steps, BundleProgress progress) {
    if (lane() == 0) {
      for (ptx::TransactionBarrier& barrier : loaded_) barrier.initialize(1);
    }
    __syncwarp();
    u32 ready_steps = progress.finished_warps == nullptr ? steps : 0;
    for (u32 next = 0; next < steps + kAhead; ++next) {
      if (next < steps) {
        while (ready_steps <= next) ready_steps += count_ready(progress, ready_steps, steps);
        if (lane() == 0)
          fetch(first + size_t{next} * tuned::kGlweSize * kColumnSize, next % kBuffers);
        __syncwarp();
      }
      if (next + 1 <= kAhead) continue;
      const u32 piece = next - kAhead;
      loaded_[piece % kBuffers].await(/*phase=*/piece / kBuffers);
      hand_over();
    }
  }

 private:
  static constexpr u32 kBuffers = Columns == 1 ? 3 : 2;
  /// The pieces that are fetched beyond the next one to hand over. The next one's copy already
  /// overlaps the arithmetic on the piece before it, which holds the remaining buffer.
  static constexpr u32 kAhead = kBuffers - 2;
  static constexpr u32 kColumnSize = tuned::kGlweSize * tuned::kSlots;

  /// Returns how many consecutive steps from `first` on have their keybundles written. Each lane
  /// looks at one step.
  FHEGPU_DEVICE static u32 count_ready(BundleProgress progress, u32 first, u32 steps) {
    const u32 warps =
        ptx::load_and_acquire(progress.finished_warps + min(first + lane(), steps - 1));
    const u32 unfinished = __ballot_sync(~0U, warps != progress.warps_per_step);
    __syncwarp();
    ptx::fence_global_for_bulk_copies();
    return __clz(static_cast<int>(__brev(unfinished)));
  }

  FHEGPU_DEVICE void fetch(const Complex* piece, u32 buffer) {
    ptx::fence_shared_for_bulk_copies();  // The copy overwrites a piece that was just read.
    loaded_[buffer].arrive_expecting(sizeof(Piece));
    ptx::copy_bulk(pieces_[buffer][0][0], piece, Columns * kColumnSize, loaded_[buffer]);
  }

  Piece pieces_[kBuffers];
  ptx::TransactionBarrier loaded_[kBuffers];
};

/// Passes eight values in each step to each transforming thread from its twin, the same thread of
/// the cluster's other block. Steps alternate between two buffers, so a sender that is a step ahead
/// overwrites nothing. Each warp waits only for its own twin. As every write to a block is awaited
/// there, a block may exit without a barrier of the cluster.
class Mailbox {
 public:
  using Message = Complex[8];

  /// One thread calls this; a cluster barrier must follow.
  FHEGPU_DEVICE void initialize() {
    for (auto& barriers : arrived_) {
      for (ptx::TransactionBarrier& barrier : barriers) barrier.initialize(1);
    }
    ptx::publish_barriers();
  }

  /// Announces this warp's messages of `step`.
  FHEGPU_DEVICE void announce(u32 step) {
    if (lane() == 0) {
      ptx::arrive_in_block_expecting(in_twin(&barrier(step)), kWarpSize * sizeof(Message));
    }
  }

  FHEGPU_DEVICE void send(u32 step, int index, Complex value) {
    ptx::send(in_twin(&values_[step % 2][0][threadIdx.x]) + index * sizeof(values_[0][0]), value,
              in_twin(&barrier(step)));
  }

  FHEGPU_DEVICE void receive(u32 step, Message& message) {
    barrier(step).await_cluster(step / 2);
    FHEGPU_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int index = fft::TensorPass<8>::input(i);
      message[index] = values_[step % 2][index][threadIdx.x];
    }
  }

  /// Lets the next announce() tell the twin that the buffer has been read. A barrier must come
  /// between receive() and this, whose fence then has no access left to wait for.
  FHEGPU_DEVICE static void release() { ptx::release_own_shared(); }

 private:
  FHEGPU_DEVICE static u32 in_twin(const void* shared) {
    return ptx::address_in_block(shared, 1 - blockIdx.x % 2);
  }

  FHEGPU_DEVICE ptx::TransactionBarrier& barrier(u32 step) {
    return arrived_[step % 2][threadIdx.x / kWarpSize];
  }

  Complex values_[2][8][tuned::kGroupThreads];
  ptx::TransactionBarrier arrived_[2][tuned::kGroupThreads / kWarpSize];
};

template <int Columns>
using Fft = fft::QuadFft<Columns, fft::RegisterTwiddles>;

struct Unused {};

template <int Columns, bool MultiBit>
struct Shared {
  KeyRing<Columns> key;
  typename Fft<Columns>::Tile tiles[Columns];
  std::conditional_t<Columns == 1, Mailbox, Unused> mailbox;
  std::conditional_t<MultiBit, Unused, Window> windows[Columns];
};

/// Does what QuadFft::multiply_rows() does, in the block of a cluster that has polynomial `own`.
/// `column` points to this thread's first slot of the block's column of the GGSW.
FHEGPU_DEVICE void multiply_rows_in_cluster(const Fft<1>& fft, Fft<1>::Values& x, Mailbox& mailbox,
                                            const Complex* column, u32 own, u32 step) {
  constexpr int kRadix = Fft<1>::kRadix;
  fft.load_rows(x);
  mailbox.announce(step);
  ptx::keep_order();
  fft.mix_rows(x, [&](int r) {
    mailbox.send(step, r, x[0][r]);
    ptx::keep_order();
  });

  // All that needs only this block's values is done while the other's travel.
  Fft<1>::Pass::dft(x);
  SlotProduct products[kRadix];
  Complex off_diagonal[kRadix];
  FHEGPU_UNROLL
  for (int k = 0; k < kRadix; ++k) {
    products[k] = {x[0][k], column[own * tuned::kSlots + transposed(k)]};
    off_diagonal[k] = column[(1 - own) * tuned::kSlots + transposed(k)];
  }
  Mailbox::Message other;
  mailbox.receive(step, other);
  Fft<1>::Pass::dft(other);
  FHEGPU_UNROLL
  for (int k = 0; k < kRadix; ++k) x[0][k] = products[k].plus(other[k], off_diagonal[k]);
  fft.unmix_rows(x);
  fft.store_rows(x);
}

/// The whole work of a transforming thread: the blind rotation of `Columns` polynomials, from
/// polynomial `own` on.
template <int Columns, bool MultiBit>
FHEGPU_DEVICE void rotate_polynomials(const Rotation& rotation, const BlockWork& work,
                                      Shared<Columns, MultiBit>& shared, u32 own) {
  using Words = Accumulator<Columns>;
  const auto sync_group = [] { ptx::sync_threads<tuned::kGroupThreads>(kGroupBarrier); };
  const u32 ciphertext = work.subbatch();
  const u32 in_block = Words::polynomial_of(threadIdx.x / kWarpSize);
  const Fft<Columns> fft(shared.tiles, {}, rotation.fourier, in_block, Words::first_column());
  Words accumulator(work.input(ciphertext, own + in_block), rotation.shape.pbs.base_log);
  auto& window = shared.windows[in_block];
  if constexpr (!MultiBit) accumulator.write(window);

  const u32* degrees = rotation.degrees.of_step(ciphertext, work.first_step());
  u32 degree = *degrees;
  u32 buffer = 0;
  // Counting down frees the register that the bound would take.
  for (u32 step = 0, left = work.steps(); left > 0; ++step, --left) {
    typename Fft<Columns>::Values x;
    if constexpr (MultiBit) {
      fft.forward_columns(x, [&](int offset) { return accumulator.digits(offset); });
    } else {
      const typename Words::Sources sources(degree);
      sync_group();
      // In the last step this reads the body's degree, which is in bounds and unused.
      degree = *++degrees;
      fft.forward_columns(
          x, [&](int offset) { return accumulator.rotation_digits(window, sources, offset); });
    }
    KeyRing<Columns>::hand_over();
    const Complex* const ggsw =
        shared.key.take(buffer)[0][0] + transposed(Fft<Columns>::first_slot());
    if constexpr (Columns == 1) {
      multiply_rows_in_cluster(fft, x, shared.mailbox, ggsw, own, step);
    } else {
      fft.multiply_rows(
          x, [] {}, [&](int k) { multiply_slot<tuned::kSlots>(x, k, ggsw + transposed(k)); });
    }
    sync_group();
    if constexpr (Columns == 1) Mailbox::release();
    fft.inverse_columns(
        x,
        [&](int offset, Complex scaled) {
          MultiBit ? accumulator.set(offset, scaled) : accumulator.add(offset, scaled);
        },
        [&](int offset) {
          if constexpr (!MultiBit) accumulator.write(window, offset);
        });
  }
  accumulator.store(work.output(ciphertext, own + in_block));
}

/// The kernel that this file's opening describes. A multi-bit rotation reads each ciphertext's
/// keybundles in place of the key.
template <int Columns, bool MultiBit>
__global__ __launch_bounds__(KeyRing<Columns>::kThreads,
                             1) void latency(const __grid_constant__ Rotation rotation,
                                             const __grid_constant__ Wave wave,
                                             const BundleProgress progress) {
  constexpr bool kInCluster = Columns == 1;
  auto& shared = *dynamic_shared<Shared<Columns, MultiBit>>();
  const u32 index = kInCluster ? blockIdx.x / 2 : blockIdx.x;
  // A multi-bit batch has no split tail, and telling the compiler so saves registers.
  const BlockWork work = MultiBit ? BlockWork(rotation, index) : BlockWork(rotation, wave, index);
  const u32 own = kInCluster ? blockIdx.x % 2 : 0;
  if constexpr (kInCluster) {
    if (threadIdx.x == 0) shared.mailbox.initialize();
    ptx::sync_cluster();
  }
  if (threadIdx.x < tuned::kGroupThreads) {
    rotate_polynomials(rotation, work, shared, own);
  } else {
    shared.key.feed(
        rotation.key.spectrum(rotation.ggsw(work.subbatch(), work.first_step()), 0, own),
        work.steps(), progress);
  }
  // The step counters have ordered all that this kernel read. This wait only keeps the stream's
  // later work behind the kernel that wrote the keybundles.
  ptx::await_prerequisite_kernel();
}

template <int Columns, bool MultiBit>
void launch_latency(const Rotation& rotation, const Wave& wave, BundleProgress progress,
                    StreamView stream) {
  constexpr u32 kBlocks = tuned::kGlweSize / Columns;
  constexpr size_t kSharedBytes = sizeof(Shared<Columns, MultiBit>);
  static_assert(kSharedBytes > tuned::kSharedBytes / 2, "no two blocks share a multiprocessor");
  static_assert(kSharedBytes <= tuned::kSharedBytes);
  launch(latency<Columns, MultiBit>,
         {.blocks = size_t{wave.subbatches()} * kBlocks,
          .threads = KeyRing<Columns>::kThreads,
          .shared_bytes = kSharedBytes,
          .cluster_blocks = kBlocks,
          .dependent_launch = progress.finished_warps != nullptr},
         stream, rotation, wave, progress);
}

template <int Columns>
auto launcher_of(bool multi_bit) {
  return multi_bit ? launch_latency<Columns, true> : launch_latency<Columns, false>;
}

}  // namespace

void rotate(const LatencyPlan& plan, const Chunk& chunk, Scratch scratch, StreamView stream) {
  Rotation rotation = chunk.rotation;
  const bool multi_bit = rotation.shape.multi_bit();
  const LatencyPlan::Arrays arrays = plan.take_arrays(rotation.count, scratch);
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
  const auto launcher =
      plan.blocks_per_ciphertext == 2 ? launcher_of<1>(multi_bit) : launcher_of<2>(multi_bit);
  chunk.for_each_wave(/*subbatch_size=*/1,
                      [&](const Wave& wave) { launcher(rotation, wave, progress, stream); });
}

}  // namespace fhegpu::kernels::bootstrap
