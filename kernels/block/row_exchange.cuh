#pragma once

#include "kernels/block/warp_pair_fft.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/sync.cuh"
#include "kernels/ptx/transaction_barrier.cuh"

namespace fhegpu::kernels {

/// In a cluster of two blocks, moves spectra between the WarpPairFfts, where a pair of warps has
/// all slots of one ciphertext, and shared memory, where a block has half of every row's slots for
/// all ciphertexts. A pair's twin is the same pair of the other block; their ciphertexts are
/// neighbours. Each step calls release(), send(), await_spectra(), fetch() and await_sheets().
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
    /// A pair's sheets, or its and its twin's spectra.
    union {
      Fft::Sheet sheets[tuned::kGlweSize];
      HalfSpectra spectra[kBlocks];
    } pairs[kPairs];
    ptx::TransactionBarrier twins_have_read[kPairs];
    ptx::TransactionBarrier spectra_arrived;

    /// One thread calls this; a cluster barrier must follow.
    FHEGPU_DEVICE void initialize() {
      for (ptx::TransactionBarrier& barrier : twins_have_read) {
        barrier.initialize(kBlocks * Fft::kThreads);
      }
      spectra_arrived.initialize(kPairs * Fft::kThreads);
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
      : storage_(storage),
        first_(&storage.of(ciphertext()).slots[0].rows[Fft::row_index()][Fft::slot_polynomial()]) {}

  /// This warp has read `x` from the twins' memory, and is done with that memory.
  FHEGPU_DEVICE void release(const Fft::Values& x) const {
    // The other block's accesses can overtake a load until its value is here, and no cheap fence
    // waits for that. So which block is told first is made to depend on every value.
    int bits = 0;
    FHEGPU_UNROLL
    for (const Complex& value : x) bits ^= __double2loint(value.re);
    const u32 first = __any_sync(~0U, static_cast<int>(bits == 0)) != 0 ? 1 : 0;
    ptx::arrive_in_block(ptx::address_in_block(&have_read(), first));
    ptx::arrive_in_block(ptx::address_in_block(&have_read(), 1 - first));
  }

  FHEGPU_DEVICE void send(const Fft::Values& x) const {
    have_read().await(kSheetsRead);
    // Registers cannot be indexed by the rank.
    if (rank() == 0) {
      send_from<0>(x);
    } else {
      send_from<1>(x);
    }
    storage_.spectra_arrived.arrive_expecting(sizeof(x) / kBlocks);
  }

  FHEGPU_DEVICE void await_spectra(u32 step) const { storage_.spectra_arrived.await(step); }

  /// Waits until both blocks are done with the spectra, and reads this thread's row.
  FHEGPU_DEVICE void fetch(Fft::Values& x) const {
    ptx::sync_cluster();
    // The link between the blocks is slow. Pairs take it in turn, so that one's transfers meet
    // another's arithmetic, here and through both transforms.
    if (Fft::pair() > 0) ptx::sync_threads<2 * Fft::kThreads>(turn_of(Fft::pair()));
    FHEGPU_UNROLL
    for (u32 j = 0; j < Fft::kRadix; ++j) {
      x[j] = ptx::load_from_block(ptx::address_in_block(first_, j / kBlockSlots) +
                                  j % kBlockSlots * sizeof(Slot));
    }
    release(x);
    if (Fft::pair() + 1 < kPairs) ptx::arrive_at<2 * Fft::kThreads>(turn_of(Fft::pair() + 1));
  }

  FHEGPU_DEVICE void await_sheets() const { have_read().await(kSpectraRead); }

 private:
  /// The two phases of twins_have_read in each step.
  static constexpr u32 kSheetsRead = 0;
  static constexpr u32 kSpectraRead = 1;

  /// The named barriers after the FFT's.
  FHEGPU_DEVICE static u32 turn_of(u32 pair) { return Fft::kFirstBarrier + kPairs + pair; }

  [[nodiscard]] FHEGPU_DEVICE ptx::TransactionBarrier& have_read() const {
    return storage_.twins_have_read[Fft::pair()];
  }

  template <u32 Rank>
  FHEGPU_DEVICE void send_from(const Fft::Values& x) const {
    const u32 remote = ptx::address_in_block(first_, 1 - Rank);
    const u32 arrived = ptx::address_in_block(&storage_.spectra_arrived, 1 - Rank);
    FHEGPU_UNROLL
    for (u32 j = 0; j < kBlockSlots; ++j) {
      ptx::send(remote + j * sizeof(Slot), x[(1 - Rank) * kBlockSlots + j], arrived);
      first_[j * sizeof(Slot) / sizeof(Complex)] = x[Rank * kBlockSlots + j];
    }
  }

  Storage& storage_;
  Complex* first_;
};

}  // namespace fhegpu::kernels
