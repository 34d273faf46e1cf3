#pragma once

#include "kernels/fft/fft_pass.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/ptx/sync.cuh"
#include "kernels/squash/layout.hpp"

namespace fhegpu::kernels::squashing {

/// A block transforms the four spectra of a quartet at once, in three passes:
///
/// - The top pass has radix 4. A thread has the same four cells of every member, so it can take the
///   digits from its own words, and add the limbs' products to them.
/// - The middle pass works in shared memory.
/// - The last pass has radix 16, and exchanges the slots with global memory.
template <int LogSlots>
class QuartetFft {
 public:
  static constexpr u32 kSlots = 1U << LogSlots;
  static constexpr u32 kThreads = block_threads(kSlots);
  static constexpr u32 kTopRadix = kSlots / kThreads;
  static constexpr u32 kLastNodes = kSlots / kLastRadix;
  static constexpr u32 kMiddleRadix = kLastNodes / kTopRadix;
  /// A thread's equally spaced cells of one member.
  using Column = Complex[kTopRadix];

  struct Shared {
    Complex cells[kQuartet * spectrum_pitch(kSlots)];
    Twiddle last[kLastRadix / 2][kLastNodes];
    Twiddle middle[kMiddleRadix / 2][kTopRadix];
  };

  /// The whole block calls this once.
  FHEGPU_DEVICE static void load_twiddles(Shared& shared, const FourierTables& tables) {
    load_table(shared.last, tables);
    load_table(shared.middle, tables);
    __syncthreads();
  }

  /// Make one for each transform. The compiler would otherwise compute every address before the
  /// first step, and spill them.
  FHEGPU_DEVICE QuartetFft(Shared& shared, const FourierTables& tables)
      : shared_(shared), tables_(tables), thread_(ptx::opaque_here(threadIdx.x)) {}

  /// Which cell of a spectrum this thread has in row `r` of its column.
  [[nodiscard]] FHEGPU_DEVICE u32 own_index(u32 r) const { return thread_ + r * kThreads; }

  /// Outside the middle and the last pass, a thread may use the cells of its columns freely.
  [[nodiscard]] FHEGPU_DEVICE Complex& cell(u32 member, u32 index) const {
    return spectrum(member)[index];
  }
  [[nodiscard]] FHEGPU_DEVICE Complex& own_cell(u32 member, u32 r) const {
    return spectrum(member).at(thread_, r * kThreads);
  }

  FHEGPU_DEVICE void start_forward(u32 member, Column& x) const {
    split(x, tables_.top_twiddles());
    FHEGPU_UNROLL
    for (u32 r = 0; r < kTopRadix; ++r) own_cell(member, r) = x[r];
  }

  /// For the first `members`, which start_forward() was called for. A barrier must come before the
  /// next use of the cells.
  FHEGPU_DEVICE void finish_forward(u32 members, Complex* quartet) const {
    run_middle_pass<Direction::kForward>(members);
    Complex x[kLastRadix] = {};
    if (last_member() < members) {
      FHEGPU_UNROLL
      for (u32 r = 0; r < kLastRadix; ++r) x[r] = last_cell(r);
      split(x, last_twiddles());
    }
    FHEGPU_UNROLL
    for (u32 r = 0; r < kLastRadix; ++r) quartet[own_index(r)] = x[r];
  }

  /// A barrier must have come after the last use of the cells.
  FHEGPU_DEVICE void start_inverse(u32 members, const Complex* quartet) const {
    Complex x[kLastRadix];
    FHEGPU_UNROLL
    for (u32 r = 0; r < kLastRadix; ++r) x[r] = ptx::load_once(quartet + own_index(r));
    merge(x, last_twiddles());
    FHEGPU_UNROLL
    for (u32 r = 0; r < kLastRadix; ++r) last_cell(r) = x[r];
    run_middle_pass<Direction::kInverse>(members);
  }

  FHEGPU_DEVICE void finish_inverse(u32 member, Column& x) const {
    FHEGPU_UNROLL
    for (u32 r = 0; r < kTopRadix; ++r) x[r] = own_cell(member, r);
    merge(x, tables_.top_twiddles());
  }

 private:
  struct Padding {
    FHEGPU_HOST_DEVICE static constexpr u32 place(u32 index) { return index + index / kLastRadix; }
  };

  [[nodiscard]] FHEGPU_DEVICE OrderedArray<Complex, Padding> spectrum(u32 member) const {
    return {shared_.cells + member * spectrum_pitch(kSlots)};
  }

  template <u32 PerNode, u32 Nodes>
  FHEGPU_DEVICE static void load_table(Twiddle (&table)[PerNode][Nodes],
                                       const FourierTables& tables) {
    for (u32 i = threadIdx.x; i < PerNode * Nodes; i += kThreads) {
      table[i / Nodes][i % Nodes] = tables.twiddles(Nodes + i % Nodes)[static_cast<int>(i / Nodes)];
    }
  }

  /// It starts and ends with a barrier.
  template <Direction Way>
  FHEGPU_DEVICE void run_middle_pass(u32 members) const {
    constexpr u32 kItems = kSlots / kMiddleRadix;
    __syncthreads();
#pragma unroll 1
    for (u32 item = thread_; item < members * kItems; item += kThreads) {
      const u32 node = item % kItems / kLastRadix;
      transform_in_place<Way, kLog2<kMiddleRadix>>(
          spectrum(item / kItems), node * (kSlots / kTopRadix) + item % kLastRadix,
          kLog2<kLastRadix>, SubtreeTwiddles{&shared_.middle[0][node], kTopRadix});
    }
    __syncthreads();
  }

  // In the last pass, four neighbouring threads have the same node of the four members.

  [[nodiscard]] FHEGPU_DEVICE u32 last_member() const { return thread_ % kQuartet; }
  [[nodiscard]] FHEGPU_DEVICE u32 last_node() const { return thread_ / kQuartet; }
  [[nodiscard]] FHEGPU_DEVICE Complex& last_cell(u32 r) const {
    return spectrum(last_member()).at(last_node() * kLastRadix, r);
  }
  [[nodiscard]] FHEGPU_DEVICE SubtreeTwiddles last_twiddles() const {
    return {&shared_.last[0][last_node()], kLastNodes};
  }

  Shared& shared_;
  const FourierTables& tables_;
  u32 thread_;
};

}  // namespace fhegpu::kernels::squashing
