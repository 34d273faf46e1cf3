#pragma once

// The fastest FFT for N = 2048, for large batches of classic bootstraps. It takes a tenth less of
// the FP64 pipe than QuadFft, whose interface it has. But a thread needs 32 values at once, so it
// cannot be spread thinly enough for a small batch, and its rounding errors are its own.
//
// A polynomial's 1024 cells are a 64 x 16 matrix, with cell 16 m + j in column j:
//
//     columns   a TensorPass<16> of each column, after which row n is node n at depth 6
//     rows      value j of row n is multiplied by t_n^j, where t_n is the root of the row's first
//               slot, and a plain DFT of 16 follows, all within one thread

#include "kernels/core/device_limits.hpp"
#include "kernels/fft/tensor_pass.cuh"

namespace fhegpu::kernels::fft {

/// Transforms the four polynomials of two ciphertexts with a group of four warps. Thread t of the
/// group holds x[2][16]:
///
///     as cells     two columns of its warp's polynomial, as in bootstrap/accumulator.cuh
///     as spectra   x[p][k] is slot first_slot() + k of polynomial p of ciphertext t % 2
///
/// Neighbouring lanes have the same slots, so one load of the key or of a twist serves both.
class Radix16Fft {
 public:
  static constexpr int kPolynomials = 4;
  static constexpr int kRadix = 16;
  /// A warp has a whole polynomial, and so a tile to itself while it works on columns. It may use
  /// that memory for something else from the first take() of inverse_columns() to the last cell()
  /// of forward_columns().
  static constexpr bool kLendsTile = true;
  static constexpr u32 kRows = tuned::kSlots / kRadix;
  using Values = Complex[2][kRadix];

  /// The constants, in shared memory.
  struct Storage {
    Twiddle twists[kRadix - 1][kRows];  ///< t_n^j, as [j - 1][pair of threads].
    /// The columns' matrices as real ones, [r][output][8 * its part + 2 * input + the input's
    /// part]. The inverse reads them transposed, which the padding keeps free of bank conflicts.
    double matrices[kRadix][4][20];

    /// Fills in the tables. The whole thread block calls this; a barrier must follow.
    FHEGPU_DEVICE void load(const FourierTables& tables) {
      for (u32 item = threadIdx.x; item < (kRadix - 1) * kRows; item += blockDim.x) {
        const u32 exponent = tables.exponent(node_of_pair(item % kRows), 6) / kRadix;
        const Complex twist = tables.root(exponent * (item / kRows + 1));
        twists[item / kRows][item % kRows] = {twist.re, twist.im / twist.re};
      }
      for (u32 item = threadIdx.x; item < kRadix * 16; item += blockDim.x) {
        const Complex entry = Pass::entry(tables, item / 16, item / 4 % 4, item % 4);
        double* const parts = &matrices[item / 16][item / 4 % 4][item % 4 * 2];
        parts[0] = parts[9] = entry.re;
        parts[1] = -entry.im;
        parts[8] = entry.im;
      }
    }
  };

  /// One polynomial between the passes. Value j of row 16 p + k lies at 274 p + 17 k + j. Eight
  /// neighbouring lanes differ in p and j at the columns, and in k and the ciphertext at the rows,
  /// and fall in different banks both times.
  struct Tile {
    static constexpr u32 kPitch = kRadix + 1;
    static constexpr u32 kQuarter = kRadix * kPitch + 2;

    Complex values[4 * kQuarter - 2];
  };

  FHEGPU_DEVICE Radix16Fft(Tile (&tiles)[kPolynomials], const Storage& storage,
                           const FourierTables& /*tables*/, u32 polynomial, u32 first_column)
      : storage_(storage),
        column_(tiles[polynomial].values + Tile::kQuarter * (lane() % 4) + first_column),
        row_(tiles[threadIdx.x % 2 * 2].values + node_of_pair(pair()) / kRadix * Tile::kQuarter +
             node_of_pair(pair()) % kRadix * Tile::kPitch) {}

  FHEGPU_DEVICE static u32 first_slot() { return kRadix * node_of_pair(pair()); }

  // QuadFft describes the next three functions.

  template <class Cell>
  FHEGPU_DEVICE void forward_columns(Values& x, Cell cell) const {
    Pass::mix_cells(x, cell, [&](int r) {
      return reinterpret_cast<const ptx::QuadMatrix&>(
          storage_.matrices[r][lane() / 8][lane() % 8 * 2]);
    });
    __syncwarp();
    Pass::dft(x, 0, kOuterStages);
    ptx::keep_order();
    FHEGPU_UNROLL
    for (int first = 0; first < kRadix; first += kPart) {
      FHEGPU_UNROLL
      for (int c = 0; c < 2; ++c) {
        Pass::dft(x[c], kOuterStages, Pass::kStages, first, kPart);
        FHEGPU_UNROLL
        for (int k = first; k < first + kPart; ++k) column(c, k) = x[c][k];
      }
      if (first == 0) ptx::keep_order();
    }
  }

  template <class AwaitKey, class Multiply>
  FHEGPU_DEVICE void multiply_rows(Values& x, AwaitKey await_key, Multiply multiply) const {
    load_rows(x);
    Pass::dft(x, 1, kOuterStages);
    await_key();
    // Going part by part puts the key's loads among butterflies. Alone they would leave the FP64
    // pipe idle.
    FHEGPU_UNROLL
    for (int first = 0; first < kRadix; first += kPart) {
      if (first >= 2 * kPart) ptx::keep_order();
      Pass::dft(x, kOuterStages, Pass::kStages, first, kPart);
      FHEGPU_UNROLL
      for (int k = first; k < first + kPart; ++k) multiply(k);
      Pass::inverse_dft(x, 0, kLog2<kPart>, first, kPart);
    }
    Pass::inverse_dft(x, kLog2<kPart>);
    store_rows(x);
  }

  template <class Take, class Taken>
  FHEGPU_DEVICE void inverse_columns(Values& x, Take take, Taken taken) const {
    FHEGPU_UNROLL
    for (int i = 0; i < 2 * kRadix; ++i) x[i / kRadix][i % kRadix] = column(i / kRadix, i % kRadix);
    __syncwarp();
    Pass::inverse_dft(x);
    const auto transposed_matrix = [&](int r) {
      const double* const parts = &storage_.matrices[r][lane() % 4][lane() / 4];
      return ptx::QuadMatrix{parts[0], parts[8]};
    };
    Pass::unmix_cells(x, transposed_matrix, take, taken);
  }

 private:
  using Pass = TensorPass<kRadix>;
  /// The size of a "part": the last two stages of a forward DFT, and the first two of an inverse
  /// one, stay within this many neighbouring values.
  static constexpr int kPart = 4;
  static constexpr int kOuterStages = kLog2<kRadix / kPart>;

  FHEGPU_DEVICE static u32 pair() { return threadIdx.x % tuned::kGroupThreads / 2; }

  /// Returns the row of a pair of threads. Eight neighbouring pairs have four neighbouring rows
  /// from each half of a spectrum, so that they read a GGSW without bank conflicts.
  FHEGPU_DEVICE static u32 node_of_pair(u32 pair) {
    return pair % 4 + pair / 8 * 4 + pair / 4 % 2 * (kRows / 2);
  }

  [[nodiscard]] FHEGPU_DEVICE Complex& column(int c, int k) const {
    return column_[Tile::kPitch * k + 8 * c];
  }
  [[nodiscard]] FHEGPU_DEVICE Complex& row(int p, int j) const {
    return row_[p * sizeof(Tile) / sizeof(Complex) + j];
  }
  [[nodiscard]] FHEGPU_DEVICE Twiddle twist(int j) const { return storage_.twists[j - 1][pair()]; }

  /// Loads this thread's rows, twists them, and runs their first stage. The butterfly takes the
  /// twist of its second value for nothing.
  FHEGPU_DEVICE void load_rows(Values& x) const {
    FHEGPU_UNROLL
    for (int i = 0; i < kRadix; i += 2) {
      const int j = Pass::input(i);
      const Twiddle high = twist(j + kRadix / 2);
      const Twiddle low = j > 0 ? twist(j) : Twiddle{};
      FHEGPU_UNROLL
      for (int p = 0; p < 2; ++p) {
        x[p][j] = j > 0 ? shear(row(p, j), low.tan) * low.cos : row(p, j);
        butterfly(x[p][j], x[p][j + kRadix / 2], high.cos, shear(row(p, j + kRadix / 2), high.tan));
      }
    }
  }

  FHEGPU_DEVICE void store_rows(const Values& x) const {
    // The compiler moves no shared load above a shared store, so twists are read ahead by hand.
    constexpr int kAhead = 2;
    Twiddle twists[kRadix];
    FHEGPU_UNROLL
    for (int i = 1 - kAhead; i < kRadix; ++i) {
      if (i + kAhead < kRadix) twists[i + kAhead] = twist(Pass::output(i + kAhead));
      if (i < 0) continue;
      const int j = Pass::output(i);
      FHEGPU_UNROLL
      for (int p = 0; p < 2; ++p) {
        row(p, j) = i > 0 ? shear(x[p][j], -twists[i].tan) * twists[i].cos : x[p][j];
      }
    }
  }

  const Storage& storage_;
  Complex* column_;
  Complex* row_;
};

}  // namespace fhegpu::kernels::fft
