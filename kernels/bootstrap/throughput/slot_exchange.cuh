#pragma once

// How the thread blocks of the multi-bit throughput kernel (multi_bit.cu) pass spectra to each
// other. In the FFTs a block has all slots of some ciphertexts, and in the external product a
// "share" of the slots of all eight. So each step has two all-to-all exchanges, of the digits'
// spectra and of the products. Both work in the memory of the FFTs' tiles, as a block has room for
// nothing else.
//
// A thread reads only its own block's memory, and writes the others' with st.async, since a cheap
// release fence covers no remote load. Such a store holds up the multiprocessor's other accesses to
// shared memory, and several times as long if its lanes' addresses are scattered. So a warp always
// sends 512 bytes in one piece.

#include "kernels/bootstrap/keybundle/tensor_bundler.cuh"
#include "kernels/fft/quad_fft.cuh"
#include "kernels/ptx/cluster.cuh"

namespace fhegpu::kernels::bootstrap {

/// The exchanges of a cluster of `Blocks` blocks, 2 or 4, each with two groups of threads.
/// Ciphertext c of the cluster belongs to block c % `Blocks`. A group's "twins" are the same group
/// of the other blocks.
///
/// A thread of a QuadFft has two runs of four slots. Its first run is in the share of a block of
/// even rank, and its second in that of the next block. With four blocks, blocks 0 and 1 have the
/// runs of the first half of the threads.
///
/// Each step calls release_memory(), send_digits(), await_digits() and, after a barrier of the
/// block, swap_products(). No barrier can get a phase ahead of a thread that has yet to wait at it,
/// since its next phase needs something that this thread does after that wait.
template <u32 Blocks>
class SlotExchange {
 public:
  static constexpr u32 kGroups = 2;
  static constexpr u32 kThreads = kGroups * tuned::kGroupThreads;
  static constexpr u32 kGroupCiphertexts = tuned::kBundledCiphertexts / Blocks / kGroups;
  using Fft = fft::QuadFft<kGroupCiphertexts * tuned::kGlweSize, fft::SharedTwiddles>;

 private:
  using Values = typename Fft::Values;
  static constexpr u32 kRunSlots = TensorBundler::kRunSlots;
  static constexpr u32 kShareRuns = tuned::kSlots / kRunSlots / Blocks;
  static constexpr u32 kSlotPitch = kShareRuns + 2;
  static constexpr u32 kPolynomialPitch = kRunSlots * kSlotPitch + 4;

  /// One block's share of one group's spectra. In the product, eight neighbouring lanes differ in
  /// the share, the polynomial and the parity of the slot. The paddings, and the XOR in position(),
  /// keep them in different banks, and leave what a warp sends aligned to sectors of 32 bytes.
  struct Share {
    Complex values[Fft::kPolynomials * kPolynomialPitch + 2];
  };

  /// Returns where a share has slot `s` of the run of one of the group's threads, in polynomial
  /// `p`.
  FHEGPU_DEVICE static u32 position(u32 p, u32 s, u32 thread) {
    return p * kPolynomialPitch + s * kSlotPitch + (thread % kShareRuns ^ s % 2);
  }

 public:
  /// In the product each warp has the runs of this many neighbouring threads.
  static constexpr u32 kWarpRuns = kShareRuns / (kThreads / kWarpSize);
  /// The distance from a value to that of the slot two further on in its run.
  static constexpr u32 kPairPitch = 2 * kSlotPitch;

  struct Storage {
    struct alignas(128) Group {
      /// For the product, shares[b] is this block's share of the spectra of the twin in block b.
      /// After swap_products() it is block b's share of this group's own.
      union {
        typename Fft::Tile tiles[Fft::kPolynomials];
        Share shares[Blocks];
      };
      ptx::TransactionBarrier twins_have_read;
      ptx::TransactionBarrier products_arrived;
    } groups[kGroups];
    ptx::TransactionBarrier digits_arrived;
    /// A named barrier would do, but racecheck reports false races across their bar.arrive.
    ptx::TransactionBarrier first_group_has_sent;

    /// One thread calls this; a cluster barrier must follow.
    FHEGPU_DEVICE void initialize() {
      for (Group& group : groups) {
        // Every thread of the group arrives, and one lane for each warp of its twins.
        group.twins_have_read.initialize(tuned::kGroupThreads +
                                         (Blocks - 1) * tuned::kGroupThreads / kWarpSize);
        group.products_arrived.initialize(1);
      }
      digits_arrived.initialize(kThreads);
      first_group_has_sent.initialize(tuned::kGroupThreads);
      ptx::publish_barriers();
    }
  };

  /// `warp` is this warp's index in its block.
  FHEGPU_DEVICE SlotExchange(Storage& storage, u32 warp)
      : storage_(storage), warp_(warp), own_(storage.groups[group()]) {}

  FHEGPU_DEVICE static u32 rank() { return blockIdx.x % Blocks; }
  [[nodiscard]] FHEGPU_DEVICE u32 group() const { return warp_ * kWarpSize / tuned::kGroupThreads; }

  /// Returns the first slot of this warp's first run in the product. Its other runs follow, 8 slots
  /// apart.
  [[nodiscard]] FHEGPU_DEVICE u32 first_slot() const {
    return (rank() / 2 * kShareRuns + warp_ * kWarpRuns) * Fft::kRadix + rank() % 2 * kRunSlots;
  }

  /// Tells the group and its twins that this warp has finished reading the group's memory. Only one
  /// lane tells each twin, since the link between blocks is slow.
  FHEGPU_DEVICE void release_memory() const {
    __syncwarp();
    ptx::release_own_shared();
    own_.twins_have_read.arrive();
    if (lane() < Blocks && lane() != rank()) {
      ptx::arrive_in_block(ptx::address_in_block(&own_.twins_have_read, lane()));
    }
    __syncwarp();
  }

  /// Finishes the transform of this thread's rows after QuadFft::mix_rows(), and writes each run to
  /// its block.
  FHEGPU_DEVICE void send_digits(Values& x) const {
    const auto write_run = [&](u32 run, bool is_remote) {
      Fft::Pass::dft(x, 1, Fft::Pass::kStages, run * kRunSlots, kRunSlots);
      if (is_remote) {
        const Sender send(block_of(run), own_, storage_.digits_arrived);
        for_each_value([&](u32 p, u32 s) { send(p, s, x[p][run * kRunSlots + s]); });
      } else {
        for_each_value([&](u32 p, u32 s) { cell(rank(), p, s) = x[p][run * kRunSlots + s]; });
      }
    };
    Fft::Pass::dft(x, 0, 1);
    own_.twins_have_read.await_cluster(kTilesRead);
    // Another block's run comes first, so that it travels while the second is computed.
    if (block_of(0) == rank()) {
      write_run(1, true);
      write_run(0, false);
    } else {
      write_run(0, true);
      write_run(1, Blocks > 2 && block_of(1) != rank());
    }
    storage_.digits_arrived.arrive_expecting(threadIdx.x == 0 ? kGroups * kIncomingBytes : 0);
  }

  FHEGPU_DEVICE void await_digits(u32 step) const { storage_.digits_arrived.await_cluster(step); }

  /// Returns where slot `s` of one of this warp's runs lies, for the ciphertext that this lane has
  /// in a TensorBundler. The run two further on lies two values later.
  [[nodiscard]] FHEGPU_DEVICE Complex* value(u32 polynomial, u32 s, u32 run) const {
    const u32 own = TensorBundler::ciphertext() / Blocks;
    Share& share =
        storage_.groups[own / kGroupCiphertexts].shares[TensorBundler::ciphertext() % Blocks];
    const u32 p = own % kGroupCiphertexts * tuned::kGlweSize + polynomial;
    return share.values + position(p, s, warp_ * kWarpRuns + run);
  }

  /// Swaps shares of the products with the twins, and reads this thread's slots.
  FHEGPU_DEVICE void swap_products(Values& x, u32 step) const {
    // Of two blocks, only one is another.
    constexpr u32 kTargets = Blocks == 2 ? 1 : 2;
    const auto target = [&](u32 i) { return Blocks == 2 ? 1 - rank() : block_of(i); };
    // The groups send in turn, so that one's transfer overlaps the other's FFT. That also sets them
    // apart, so that later one's arithmetic fills the other's waits for shared memory.
    if (group() == 1) storage_.first_group_has_sent.await(step);
    Complex outgoing[kTargets][Fft::kPolynomials][kRunSlots];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTargets; ++i) {
      for_each_value([&](u32 p, u32 s) { outgoing[i][p][s] = cell(target(i), p, s); });
    }
    release_memory();
    if (threadIdx.x % tuned::kGroupThreads == 0)
      own_.products_arrived.arrive_expecting(kIncomingBytes);
    __syncwarp();
    own_.twins_have_read.await_cluster(kProductsRead);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTargets; ++i) {
      if (Blocks > 2 && target(i) == rank()) continue;
      const Sender send(target(i), own_, own_.products_arrived);
      for_each_value([&](u32 p, u32 s) { send(p, s, outgoing[i][p][s]); });
    }
    if (group() == 0) storage_.first_group_has_sent.arrive();

    own_.products_arrived.await_cluster(step);
    FHEGPU_UNROLL
    for (u32 run = 0; run < 2; ++run) {
      for_each_value([&](u32 p, u32 s) { x[p][run * kRunSlots + s] = cell(block_of(run), p, s); });
    }
  }

 private:
  /// The two phases of twins_have_read in each step.
  static constexpr u32 kTilesRead = 0;
  static constexpr u32 kProductsRead = 1;

  /// The bytes that a group's memory gets from the other blocks in one exchange.
  static constexpr u32 kIncomingBytes =
      (Blocks - 1) * Fft::kPolynomials * kRunSlots * kShareRuns * sizeof(Complex);

  /// Returns the block whose share has this thread's first or second run.
  [[nodiscard]] FHEGPU_DEVICE u32 block_of(u32 run) const {
    return warp_ * kWarpSize % tuned::kGroupThreads / kShareRuns * 2 + run;
  }

  /// Calls visit(p, s) for each polynomial of the group and each slot of a run.
  template <class Visit>
  FHEGPU_DEVICE static void for_each_value(Visit visit) {
    FHEGPU_UNROLL
    for (u32 i = 0; i < Fft::kPolynomials * kRunSlots; ++i)
      visit(i % Fft::kPolynomials, i / Fft::kPolynomials);
  }

  /// Returns where the share for `block` has one of this thread's values. The position is the sum
  /// of a part that depends on the thread, which has only two values, and a constant. Sender splits
  /// it likewise.
  [[nodiscard]] FHEGPU_DEVICE Complex& cell(u32 block, u32 p, u32 s) const {
    return (own_.shares[block].values + position(0, s % 2, threadIdx.x))[position(p, s - s % 2, 0)];
  }

  /// Writes this thread's values to the share that a twin has for this block.
  class Sender {
   public:
    FHEGPU_DEVICE Sender(u32 block, typename Storage::Group& group,
                         ptx::TransactionBarrier& arrived)
        : share_(ptx::address_in_block(&group.shares[rank()], block)),
          arrived_(ptx::address_in_block(&arrived, block)) {}

    FHEGPU_DEVICE void operator()(u32 p, u32 s, Complex value) const {
      const u32 first = share_ + position(0, s % 2, threadIdx.x) * sizeof(Complex);
      ptx::send(ptx::opaque(first) + position(p, s - s % 2, 0) * u32{sizeof(Complex)}, value,
                arrived_);
    }

   private:
    u32 share_;
    u32 arrived_;
  };

  Storage& storage_;
  u32 warp_;
  typename Storage::Group& own_;
};

}  // namespace fhegpu::kernels::bootstrap
