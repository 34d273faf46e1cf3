#pragma once

#include "kernels/fft/warp_pair_fft.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/sync.cuh"
#include "kernels/ptx/transaction_barrier.cuh"

namespace fhegpu::kernels {

/// In a cluster of two blocks, moves spectra between two layouts. A slot is one frequency of a
/// spectrum, and a row is 32 of them. In a WarpPairFft, a pair of warps has all slots of one
/// ciphertext. In shared memory, a block has half of every row's slots for all ciphertexts of the
/// cluster. A pair's twin is the same pair of the other block; their ciphertexts are neighbours.
///
/// A thread reads only its own block's memory, and writes the other's with st.async, since a cheap
/// release fence covers no remote load. Each step calls release(), send(), await_spectra(), fetch()
/// and await_tiles().
class RowExchange {
 public:
  using Fft = WarpPairFft;
  static constexpr u32 kPairs = tuned::kWideCiphertexts;
  static constexpr u32 kBlocks = tuned::kBundledCiphertexts / kPairs;
  /// Of each row, the slots that one block has.
  static constexpr u32 kBlockSlots = Fft::kRadix / kBlocks;

  /// One slot of every row of a ciphertext's two spectra.
  struct Slot {
    Complex rows[Fft::kRadix][tuned::kGlweSize];
    Complex padding[4];
  };

  /// The two paddings keep two ciphertexts' values at two slots in different banks.
  struct HalfSpectra {
    Slot slots[kBlockSlots];
    Complex padding[2];
  };

  struct Storage {
    /// A pair's memory holds its FFT's transpose tiles, or its and its twin's spectra.
    union {
      Fft::TransposeTile tiles[tuned::kGlweSize];
      HalfSpectra spectra[kBlocks];
    } pairs[kPairs];
    ptx::TransactionBarrier twins_have_read[kPairs];
    ptx::TransactionBarrier spectra_arrived;
    ptx::TransactionBarrier products_arrived[kPairs];
    /// Named barriers would do, but racecheck reports false races across their bar.arrive.
    ptx::TransactionBarrier products_sent[kPairs - 1];

    /// One thread calls this; a cluster barrier must follow.
    FHEGPU_DEVICE void initialize() {
      for (ptx::TransactionBarrier& barrier : twins_have_read) {
        // Every thread of the pair arrives, and one lane for each warp of its twin.
        barrier.initialize(Fft::kThreads + Fft::kThreads / kWarpSize);
      }
      spectra_arrived.initialize(kPairs * Fft::kThreads);
      for (ptx::TransactionBarrier& barrier : products_arrived) barrier.initialize(Fft::kThreads);
      for (ptx::TransactionBarrier& barrier : products_sent) barrier.initialize(Fft::kThreads);
      ptx::publish_barriers();
    }

    FHEGPU_DEVICE HalfSpectra& of(u32 ciphertext) {
      return pairs[ciphertext / kBlocks].spectra[ciphertext % kBlocks];
    }
  };

  FHEGPU_DEVICE static u32 rank() { return blockIdx.x % kBlocks; }
  /// This pair's, among those of the cluster.
  FHEGPU_DEVICE static u32 ciphertext() { return Fft::pair() * kBlocks + rank(); }

  FHEGPU_DEVICE explicit RowExchange(Storage& storage)
      : storage_(storage), first_(first_slot(storage, ciphertext())) {}

  /// Tells this pair and its twin that the warp has finished reading the pair's memory. One lane
  /// tells the twin, since the link between the blocks is slow.
  FHEGPU_DEVICE void release() const {
    __syncwarp();
    ptx::release_own_shared();
    have_read().arrive();
    if (lane() == 0) ptx::arrive_in_block(ptx::address_in_block(&have_read(), 1 - rank()));
    __syncwarp();
  }

  /// Finishes the transform of this thread's row, and writes half of it to each block.
  FHEGPU_DEVICE void send(const Fft& fft, Fft::Values& x) const {
    have_read().await_cluster(kTilesRead);
    // Registers cannot be indexed by the rank.
    if (rank() == 0) {
      send_from<0>(fft, x);
    } else {
      send_from<1>(fft, x);
    }
    storage_.spectra_arrived.arrive_expecting(sizeof(x) / kBlocks);
  }

  FHEGPU_DEVICE void await_spectra(u32 step) const { storage_.spectra_arrived.await_cluster(step); }

  /// Waits for this block's products, swaps halves with the twin, and reads this thread's row.
  FHEGPU_DEVICE void fetch(Fft::Values& x, u32 step) const {
    __syncthreads();
    // Pairs send in turn, so that one's transfer overlaps another's FFT.
    if (Fft::pair() > 0) storage_.products_sent[Fft::pair() - 1].await(step);
    const Complex* const of_twin = first_slot(storage_, ciphertext() ^ 1);
    send_to_twin(of_twin);
    if (Fft::pair() + 1 < kPairs) storage_.products_sent[Fft::pair()].arrive();

    // The twin has written the other half of this thread's row over what was just sent to it.
    storage_.products_arrived[Fft::pair()].await_cluster(step);
    const Complex* const low = rank() == 0 ? first_ : of_twin;
    const Complex* const high = rank() == 0 ? of_twin : first_;
    FHEGPU_UNROLL
    for (u32 j = 0; j < kBlockSlots; ++j) {
      x[j] = low[j * kSlotPitch];
      x[kBlockSlots + j] = high[j * kSlotPitch];
    }
  }

  /// Waits until both warps of the pair have read their rows, whose memory the FFT takes back.
  FHEGPU_DEVICE void await_tiles() const {
    ptx::sync_threads<Fft::kThreads>(Fft::kFirstBarrier + Fft::pair());
  }

 private:
  /// The two phases of twins_have_read in each step.
  static constexpr u32 kTilesRead = 0;
  static constexpr u32 kSpectraRead = 1;

  static constexpr u32 kSlotPitch = sizeof(Slot) / sizeof(Complex);

  /// Where this thread's row of a ciphertext starts.
  FHEGPU_DEVICE static Complex* first_slot(Storage& storage, u32 ciphertext) {
    return &storage.of(ciphertext).slots[0].rows[Fft::row_index()][Fft::slot_polynomial()];
  }

  [[nodiscard]] FHEGPU_DEVICE ptx::TransactionBarrier& have_read() const {
    return storage_.twins_have_read[Fft::pair()];
  }

  /// The other block's half comes first, so that it travels while this block's is computed.
  template <int Rank>
  FHEGPU_DEVICE void send_from(const Fft& fft, Fft::Values& x) const {
    const u32 remote = ptx::address_in_block(first_, 1 - Rank);
    const u32 arrived = ptx::address_in_block(&storage_.spectra_arrived, 1 - Rank);
    fft.finish_slots(x, (1 - Rank) * kBlockSlots, kBlockSlots, [&](int j) {
      ptx::send(remote + j % kBlockSlots * sizeof(Slot), x[j], arrived);
    });
    fft.finish_slots(x, Rank * kBlockSlots, kBlockSlots,
                     [&](int j) { first_[j % kBlockSlots * kSlotPitch] = x[j]; });
  }

  /// Sends this block's half of the twin's row, once the twin has read what it will overwrite.
  FHEGPU_DEVICE void send_to_twin(const Complex* products) const {
    Complex outgoing[kBlockSlots];
    FHEGPU_UNROLL
    for (u32 j = 0; j < kBlockSlots; ++j) outgoing[j] = products[j * kSlotPitch];
    release();
    ptx::TransactionBarrier& arrived = storage_.products_arrived[Fft::pair()];
    arrived.arrive_expecting(sizeof(outgoing));
    have_read().await_cluster(kSpectraRead);
    const u32 remote = ptx::address_in_block(first_, 1 - rank());
    const u32 remote_barrier = ptx::address_in_block(&arrived, 1 - rank());
    FHEGPU_UNROLL
    for (u32 j = 0; j < kBlockSlots; ++j) {
      ptx::send(remote + j * sizeof(Slot), outgoing[j], remote_barrier);
    }
  }

  Storage& storage_;
  Complex* first_;
};

}  // namespace fhegpu::kernels
