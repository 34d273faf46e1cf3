#pragma once

// The pass from which the FFTs for N = 2048 are made (quad_fft.cuh and radix_16_fft.cuh), on the
// FP64 tensor cores of compute capability 9.0. butterflies.hpp explains cells, nodes and slots.
//
// The pass evaluates a polynomial with 4 R coefficients a_j at the roots of Y^(4 R) - i. A "quad"
// of four neighbouring lanes does it, and lane q of the quad starts with x[r] = a_(R q + r):
//
//     across the quad    x[r] of lane p = sum over q of (x[r] of lane q) * z_p^(R q + r)
//     within each lane   x = the DFT of x, in bit-reversed order
//
// z_p is the root of slot R p, so lane p ends with the polynomial's slots R p to R p + R - 1. The
// first line is a 4 x 4 matrix for each r. It holds two stages and all of the pass's twiddles, and
// one mma applies it to two values of every lane in less time than multiply-adds would take. Most
// butterflies of the plain DFT that is left are only additions.
//
// An mma and the other FP64 instructions share one pipe, and each change between the two kinds
// costs about ten cycles. So the mmas of a pass are kept together. The integer work, conversions
// and shared memory accesses around the pass are put among them, where they are nearly free.

#include <numbers>

#include "kernels/core/warp.cuh"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/synchronization.cuh"

namespace fhegpu::kernels::fft {

/// The pass for R = `Radix`, which is 8 or 16. A thread transforms `Count` polynomials or columns
/// at once, as x[Count][Radix]. An mma has room for two, so with a `Count` of 1 it is half empty.
template <int Radix>
class TensorPass {
 public:
  static constexpr int kStages = kLog2<Radix>;

  /// Returns the r that the forward DFT needs i-th.
  FHEGPU_DEVICE static int input(int i) { return static_cast<int>(reverse_bits(i, kStages)); }
  /// Returns the r that the inverse DFT finishes i-th.
  FHEGPU_DEVICE static int output(int i) { return i / 2 + i % 2 * Radix / 2; }

  /// Returns z_p^(R q + r), an entry of the forward matrix for r. The inverse matrix is the
  /// conjugate transpose.
  FHEGPU_DEVICE static Complex entry(const FourierTables& tables, u32 r, u32 p, u32 q) {
    return tables.root(tables.exponent(p, 2) / Radix * (Radix * q + r));
  }

  /// Multiplies every x[.][r] by a matrix, across the quad. The whole warp calls this.
  template <int Count>
  FHEGPU_DEVICE static void mix(Complex (&x)[Count][Radix], int r, ptx::QuadMatrix matrix) {
    if constexpr (Count == 1) {
      // The rows of an mma do not mix, so any values will do, and zeros would cost instructions.
      Complex idle{ptx::undefined(), ptx::undefined()};
      ptx::multiply_across_quad(x[0][r], idle, matrix);
    } else {
      FHEGPU_UNROLL
      for (int c = 0; c < Count; c += 2) ptx::multiply_across_quad(x[c][r], x[c + 1][r], matrix);
    }
  }

  /// Runs the forward DFT's stages from `begin` to before `end` on the `count` values from `first`
  /// on, which must be whole nodes of depth `begin`.
  FHEGPU_DEVICE static void dft(Complex (&x)[Radix], int begin = 0, int end = kStages,
                                int first = 0, int count = Radix) {
    FHEGPU_UNROLL
    for (int depth = 0; depth < kStages; ++depth) {
      const int half = Radix / 2 >> depth;
      FHEGPU_UNROLL
      for (int pair = 0; pair < Radix / 2; ++pair) {
        const int low = pair + pair / half * half;
        if (depth < begin || depth >= end || low < first || low >= first + count) continue;
        turned_butterfly<1>(x[low], x[low + half], static_cast<int>(reverse_bits(pair / half, 3)));
      }
    }
  }

  /// Runs stages of the unscaled inverse DFT, from bit-reversed order, as dft() runs forward ones.
  /// Stage s pairs values that are 2^s apart.
  FHEGPU_DEVICE static void inverse_dft(Complex (&x)[Radix], int begin = 0, int end = kStages,
                                        int first = 0, int count = Radix) {
    FHEGPU_UNROLL
    for (int height = 0; height < kStages; ++height) {
      const int half = 1 << height;
      FHEGPU_UNROLL
      for (int pair = 0; pair < Radix / 2; ++pair) {
        const int low = pair + pair / half * half;
        if (height < begin || height >= end || low < first || low >= first + count) continue;
        turned_butterfly<-1>(x[low], x[low + half], pair % half * (8 / half));
      }
    }
  }

  // These two run the same stages on every column, or row, of a thread.

  template <int Count, class... Range>
  FHEGPU_DEVICE static void dft(Complex (&x)[Count][Radix], Range... range) {
    FHEGPU_UNROLL
    for (int c = 0; c < Count; ++c) dft(x[c], range...);
  }

  template <int Count, class... Range>
  FHEGPU_DEVICE static void inverse_dft(Complex (&x)[Count][Radix], Range... range) {
    FHEGPU_UNROLL
    for (int c = 0; c < Count; ++c) inverse_dft(x[c], range...);
  }

  /// Starts the first pass of an FFT, in which x[c] is the column that lies 8 c after x[0], and the
  /// cells of a column are 256 / R apart. It fills x and applies the matrices. cell(offset) gives
  /// the cell that far from the thread's first, and matrix(r) the lane's share of a matrix.
  template <int Count, class Cell, class Matrix>
  FHEGPU_DEVICE static void mix_cells(Complex (&x)[Count][Radix], Cell cell, Matrix matrix) {
    // A value is made ready this many mmas ahead, or fewer in the long pass, which is short of
    // registers.
    constexpr int kFillLead = Radix > 8 ? 1 : 2;
    FHEGPU_UNROLL
    for (int i = -kFillLead; i < Radix; ++i) {
      FHEGPU_UNROLL
      for (int c = 0; c < Count; ++c) {
        if (const int k = i + kFillLead; k < Radix) x[c][input(k)] = cell(offset(c, input(k)));
      }
      if (i >= 0) mix(x, input(i), matrix(input(i)));
    }
  }

  /// Ends the last pass of an inverse FFT, as mix_cells() starts the first. It applies the inverse
  /// matrices, and hands out each cell in two calls, both while later mmas run. take(offset, value)
  /// starts converting the value to words. taken(offset) comes one mma later, when those can be
  /// stored at once.
  template <int Count, class Matrix, class Take, class Taken>
  FHEGPU_DEVICE static void unmix_cells(Complex (&x)[Count][Radix], Matrix matrix, Take take,
                                        Taken taken) {
    // A thread with 16 values has registers to spare, and waits less if it takes each a little
    // later.
    constexpr int kLag = Count * Radix == 16 ? 2 : 1;
    const auto exists = [](int i) { return i >= 0 && i < Radix; };
    // The compiler moves no shared load above a shared store, so matrices are read ahead by hand.
    ptx::QuadMatrix next = matrix(output(0));
    // Either call keeps the butterflies before the mmas. The long pass is faster in a basic block
    // of its own.
    Radix > 8 ? ptx::scheduling_fence() : ptx::keep_order();
    FHEGPU_UNROLL
    for (int i = 0; i <= Radix + kLag; ++i) {
      const ptx::QuadMatrix current = next;
      if (exists(i + 1)) next = matrix(output(i + 1));
      if (exists(i)) mix(x, output(i), current);
      FHEGPU_UNROLL
      for (int c = 0; c < Count; ++c) {
        if (const int k = i - kLag; exists(k)) take(offset(c, output(k)), x[c][output(k)]);
      }
      FHEGPU_UNROLL
      for (int c = 0; c < Count; ++c) {
        if (const int k = i - kLag - 1; exists(k)) taken(offset(c, output(k)));
      }
      // Left alone, the compiler would put off most of the conversions and stores of so long a
      // pass.
      if (Radix > 8 && exists(i) && i > 0 && i % 4 == 0) ptx::keep_order();
    }
  }

 private:
  FHEGPU_DEVICE static int offset(int c, int r) { return 8 * c + 256 / Radix * r; }

  /// Sets (a, b) = (a + w b, a - w b), for w = exp(`Sign` 2 pi i sixteenths / 16) and `sixteenths`
  /// below 8.
  template <int Sign>
  FHEGPU_DEVICE static void turned_butterfly(Complex& a, Complex& b, int sixteenths) {
    using std::numbers::sqrt2;
    constexpr Twiddle kTwiddles[] = {{1, 0},
                                     {0.92387953251128675613, 0.41421356237309504880},
                                     {sqrt2 / 2, 1},
                                     {0.38268343236508977173, 2.41421356237309504880}};
    const Twiddle w = kTwiddles[sixteenths % 4];
    Complex turned = sixteenths % 4 == 0 ? b : shear(b, Sign * w.tan);
    if (sixteenths >= 4) turned = Sign > 0 ? times_i(turned) : over_i(turned);
    if (sixteenths % 4 != 0) return butterfly(a, b, w.cos, turned);
    b = a - turned;
    a = a + turned;
  }
};

}  // namespace fhegpu::kernels::fft
