#pragma once

#include "kernels/block/warp.cuh"
#include "kernels/math/fourier_tables.hpp"
#include "kernels/ptx/sync.cuh"
#include "kernels/types/tuned_shape.hpp"

namespace fhegpu::kernels {

/// Two warps transform the two polynomials of a ciphertext at N = 2048, as 32 x 32 in registers
/// with one trip through shared memory.
///
/// Among coefficients a warp owns a polynomial, and x[r] is cell lane + 32 r. Among slots
/// neighbouring lanes own the same row of 32 slots of the two polynomials, and x[j] is its slot j.
class WarpPairFft {
 public:
  static constexpr int kRadix = 32;
  static constexpr u32 kThreads = 2 * kWarpSize;
  /// Each pair of warps has a named barrier.
  static constexpr u32 kFirstBarrier = 1;
  using Values = Complex[kRadix];

  /// Twiddles that all lanes share. As kernel parameters they cost neither loads nor registers.
  struct UniformTwiddles {
    Twiddle top[kRadix / 2];
    Twiddle dft[kRadix / 4];
    Twiddle untwist[kRadix];

    UniformTwiddles() {
      for (int i = 0; i < kRadix / 2; ++i) top[i] = subtree_twiddle(1, i);
      for (int i = 0; i < kRadix / 4; ++i) dft[i] = make_twiddle(-2.0L * i / kRadix);
      for (int i = 0; i < kRadix; ++i) untwist[i] = make_twiddle(-0.5L * i / kRadix);
    }

    static const UniformTwiddles& get() {
      static const UniformTwiddles twiddles;
      return twiddles;
    }
  };

  /// Twiddles by row, in shared memory.
  struct RowTwiddles {
    Twiddle split[kRadix / 2][kRadix];
    Complex untwist[kRadix][kRadix];

    /// The whole block calls this; a barrier must follow.
    FHEGPU_DEVICE void load(const FourierTables& tables) {
      for (u32 item = threadIdx.x; item < kRadix * kRadix; item += blockDim.x) {
        const u32 i = item / kRadix;
        const u32 row = item % kRadix;
        const u32 node = kRadix + node_of_row(row);
        if (i < kRadix / 2) split[i][row] = tables.twiddles(node)[static_cast<int>(i)];
        untwist[i][row] = conjugate(tables.root(tables.exponent(node, 5) / kRadix * i));
      }
    }
  };

  /// One polynomial in shared memory, padded so that rows and columns are free of bank conflicts.
  struct Sheet {
    Complex rows[kRadix][kRadix + 1];
    Complex padding[4];
  };

  /// The rows' order lets four neighbouring ones read a GGSW without bank conflicts.
  FHEGPU_HOST_DEVICE static constexpr u32 node_of_row(u32 row) {
    return (row & 1) | (row >> 2) << 1 | (row & 2) << 3;
  }

  FHEGPU_DEVICE WarpPairFft(Sheet (&sheets)[2], const RowTwiddles& row_twiddles,
                            const UniformTwiddles& uniform)
      : column_(&sheets[polynomial()].rows[0][lane()]),
        row_(sheets[slot_polynomial()].rows[row_index()]),
        row_twiddles_(row_twiddles),
        uniform_(uniform) {}

  FHEGPU_DEVICE static u32 pair() { return threadIdx.x / kThreads; }
  FHEGPU_DEVICE static u32 polynomial() { return threadIdx.x / kWarpSize % 2; }
  FHEGPU_DEVICE static u32 slot_polynomial() { return threadIdx.x % 2; }
  FHEGPU_DEVICE static u32 row_index() { return threadIdx.x % kThreads / 2; }

  /// Calls `after_sheet` once it has read the sheet for the last time.
  template <class AfterSheet>
  FHEGPU_DEVICE void forward(Values& x, AfterSheet after_sheet) const {
    split(x, uniform_.top);
    FHEGPU_UNROLL
    for (u32 row = 0; row < kRadix; ++row) column_[row * kPitch] = x[node_of_row(row)];
    sync();
    FHEGPU_UNROLL
    for (int j = 0; j < kRadix; ++j) x[j] = row_[j];
    after_sheet();
    split(x, SubtreeTwiddles{&row_twiddles_.split[0][row_index()], kRadix});
  }

  /// Calls `before_sheet` before it first writes the sheet, and take(r, x[r]) as each result is
  /// ready. The warp's sheet is then free.
  template <class BeforeSheet, class Take>
  FHEGPU_DEVICE void inverse(Values& x, BeforeSheet before_sheet, Take take) const {
    inverse_dft(x, uniform_.dft);
    before_sheet();
    untwist_into_row(x);
    sync();
    FHEGPU_UNROLL
    for (u32 row = 0; row < kRadix; ++row) x[node_of_row(row)] = column_[row * kPitch];
    __syncwarp();
    inverse_dft(x, uniform_.dft);
    take(0, x[0]);
    FHEGPU_UNROLL
    for (int r = 1; r < kRadix; ++r) {
      take(r, shear(x[r], uniform_.untwist[r].tan) * uniform_.untwist[r].cos);
    }
  }

 private:
  static constexpr u32 kPitch = kRadix + 1;

  FHEGPU_DEVICE static void sync() { ptx::sync_threads<kThreads>(kFirstBarrier + pair()); }

  FHEGPU_DEVICE void untwist_into_row(const Values& x) const {
    // The compiler moves no shared load above a shared store, so twiddles are read ahead by hand.
    constexpr int kAhead = 2;
    Complex next[kAhead];
    FHEGPU_UNROLL
    for (int j = 1; j <= kAhead; ++j) next[j % kAhead] = row_twiddles_.untwist[j][row_index()];
    row_[0] = x[0];
    FHEGPU_UNROLL
    for (int j = 1; j < kRadix; ++j) {
      const Complex product = x[j] * next[j % kAhead];
      if (j + kAhead < kRadix) next[j % kAhead] = row_twiddles_.untwist[j + kAhead][row_index()];
      row_[j] = product;
    }
  }

  Complex* column_;
  Complex* row_;
  const RowTwiddles& row_twiddles_;
  const UniformTwiddles& uniform_;
};

}  // namespace fhegpu::kernels
