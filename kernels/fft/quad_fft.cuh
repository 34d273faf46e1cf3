#pragma once

// The FFT of the latency kernel, and of all throughput kernels but the one with a Radix16Fft, for N
// = 2048. However it is spread over threads, it does the same operations in the same order, so all
// kernels that use it give the same words. butterflies.hpp explains cells, nodes and slots.
//
// A polynomial's 1024 cells are a 32 x 32 matrix, with cell 32 m + j in column j:
//
//     columns   a TensorPass<8> of each column, after which row n is node n at depth 5
//     twist     value j of row n is multiplied by t_n^j, which makes the row's modulus Y^32 - i
//     rows      a TensorPass<8> of each row, with the same matrices as for the columns
//
// The matrix is transposed through shared memory between the two passes.

#include "kernels/core/device_limits.hpp"
#include "kernels/fft/tensor_pass.cuh"

namespace fhegpu::kernels::fft {

/// The constants of a QuadFft that one thread needs, in 96 of its registers.
class RegisterTwiddles {
 public:
  /// These twiddles need no shared memory. SharedTwiddles explains this type.
  struct Storage {
    FHEGPU_DEVICE static void load(const FourierTables& /*tables*/) {}
  };

  FHEGPU_DEVICE RegisterTwiddles(const Storage& /*storage*/, const FourierTables& tables) {
    FHEGPU_UNROLL
    for (u32 r = 0; r < 8; ++r) {
      const auto entry = [&](u32 p, u32 q) { return TensorPass<8>::entry(tables, r, p, q); };
      forward_[r] = ptx::QuadMatrix::of(lane(), entry);
      inverse_[r] =
          ptx::QuadMatrix::of(lane(), [&](u32 q, u32 p) { return conjugate(entry(p, q)); });
      // Row n is a remainder modulo X^32 - root(e), and t_n^32 is root(e) / i.
      const u32 thread = threadIdx.x % tuned::kGroupThreads;
      const u32 exponent = (tables.exponent(thread / 4, 5) - tuned::kSlots) / 32;
      twists_[r] = tables.root(exponent * (thread % 4 * 8 + r));
    }
  }

  [[nodiscard]] FHEGPU_DEVICE ptx::QuadMatrix forward(int r) const { return forward_[r]; }
  [[nodiscard]] FHEGPU_DEVICE ptx::QuadMatrix inverse(int r) const { return inverse_[r]; }
  [[nodiscard]] FHEGPU_DEVICE Complex twist(int r) const { return twists_[r]; }

 private:
  ptx::QuadMatrix forward_[8];
  ptx::QuadMatrix inverse_[8];
  Complex twists_[8];
};

/// The values of RegisterTwiddles in shared memory, for kernels that have no registers to spare.
class SharedTwiddles {
 public:
  struct alignas(16) Storage {
    ptx::QuadMatrix forward[8][kWarpSize];
    ptx::QuadMatrix inverse[8][kWarpSize];
    Complex twists[8][tuned::kGroupThreads];

    /// Fills in the tables. The whole thread block calls this; a barrier must follow.
    FHEGPU_DEVICE void load(const FourierTables& tables) {
      if (threadIdx.x >= tuned::kGroupThreads) return;
      const RegisterTwiddles own({}, tables);
      FHEGPU_UNROLL
      for (int r = 0; r < 8; ++r) {
        twists[r][threadIdx.x] = own.twist(r);
        if (threadIdx.x >= kWarpSize) continue;
        forward[r][threadIdx.x] = own.forward(r);
        inverse[r][threadIdx.x] = own.inverse(r);
      }
    }
  };

  FHEGPU_DEVICE SharedTwiddles(const Storage& storage, const FourierTables& /*tables*/)
      : storage_(storage) {}

  [[nodiscard]] FHEGPU_DEVICE ptx::QuadMatrix forward(int r) const {
    return storage_.forward[r][lane()];
  }
  [[nodiscard]] FHEGPU_DEVICE ptx::QuadMatrix inverse(int r) const {
    return storage_.inverse[r][lane()];
  }
  [[nodiscard]] FHEGPU_DEVICE Complex twist(int r) const {
    return storage_.twists[r][threadIdx.x % tuned::kGroupThreads];
  }

 private:
  const Storage& storage_;
};

/// Transforms `Count` polynomials, 1, 2 or 4, with a group of four warps. `Twiddles` is
/// RegisterTwiddles or SharedTwiddles. Thread t of the group holds x[Count][8]:
///
///     as cells     `Count` columns of one polynomial, as in bootstrap/accumulator.cuh
///     as spectra   x[p][k] is slot 8 t + k of polynomial p
///
/// A thread thus has the same slots of all polynomials, which is what the external product needs.
/// That product is forward_columns(), multiply_rows() and inverse_columns(), with a barrier of the
/// group between each two. The inverse transform leaves a factor of 1024.
template <int Count, class Twiddles>
class QuadFft {
 public:
  static constexpr int kPolynomials = Count;
  static constexpr int kRadix = 8;
  /// Radix16Fft explains this. Here several warps may share a polynomial, and so its tile.
  static constexpr bool kLendsTile = false;
  using Pass = TensorPass<kRadix>;
  using Values = Complex[Count][kRadix];
  using Storage = typename Twiddles::Storage;

  /// One polynomial between the passes. Value 8 q + r of row 8 p + k lies at 266 p + 33 r + 4 k +
  /// q. Eight neighbouring lanes differ in p and r at the columns, and in q and k at the rows, and
  /// fall in different banks both times.
  struct Tile {
    static constexpr u32 kPitch = 33;
    static constexpr u32 kQuarter = kRadix * kPitch + 2;

    Complex values[4 * kQuarter];
  };

  /// `polynomial` and `first_column` say which cells this thread has.
  FHEGPU_DEVICE QuadFft(Tile (&tiles)[Count], const Storage& storage, const FourierTables& tables,
                        u32 polynomial, u32 first_column)
      : twiddles_(storage, tables),
        tiles_(tiles),
        column_(tiles[polynomial].values + Tile::kQuarter * (lane() % 4) +
                Tile::kPitch * (first_column % 8) + first_column / 8) {}

  FHEGPU_DEVICE static u32 first_slot() { return kRadix * thread(); }

  /// Transforms this thread's columns into the tile. cell(offset) gives their cells, as in
  /// TensorPass::mix_cells().
  template <class Cell>
  FHEGPU_DEVICE void forward_columns(Values& x, Cell cell) const {
    Pass::mix_cells(x, cell, [&](int r) { return twiddles_.forward(r); });
    ptx::keep_order();
    // The compiler would leave all stores to the end, so each half of a column is stored among the
    // butterflies of the next half.
    constexpr int kHalf = kRadix / 2;
    FHEGPU_UNROLL
    for (int first = 0; first <= Count * kRadix; first += kHalf) {
      FHEGPU_UNROLL
      for (int i = first - kHalf; i < first; ++i) {
        if (i >= 0) column(i / kRadix, i % kRadix) = x[i / kRadix][i % kRadix];
      }
      if (first == Count * kRadix) break;
      if (first % kRadix == 0) Pass::dft(x[first / kRadix], 0, 1);
      Pass::dft(x[first / kRadix], 1, Pass::kStages, first % kRadix, kHalf);
      ptx::keep_order();
    }
  }

  /// Takes this thread's rows to spectra and back. It calls await_key() once, and later multiply(k)
  /// for each of the thread's slots, which replaces x[.][k].
  template <class AwaitKey, class Multiply>
  FHEGPU_DEVICE void multiply_rows(Values& x, AwaitKey await_key, Multiply multiply) const {
    load_rows(x);
    await_key();
    ptx::keep_order();
    mix_rows(x, [](int) {});
    Pass::dft(x);
    FHEGPU_UNROLL
    for (int k = 0; k < kRadix; ++k) multiply(k);
    unmix_rows(x);
    store_rows(x);
  }

  /// Transforms this thread's columns back, and calls take() and taken() as
  /// TensorPass::unmix_cells() does.
  template <class Take, class Taken>
  FHEGPU_DEVICE void inverse_columns(Values& x, Take take, Taken taken) const {
    FHEGPU_UNROLL
    for (int i = 0; i < Count * kRadix; ++i)
      x[i / kRadix][i % kRadix] = column(i / kRadix, i % kRadix);
    Pass::inverse_dft(x);
    Pass::unmix_cells(x, [&](int r) { return twiddles_.inverse(r); }, take, taken);
  }

  // The parts of multiply_rows() follow, for kernels that send spectra to other thread blocks.

  /// Loads and twists this thread's rows. This is the forward transform's last use of the tiles.
  FHEGPU_DEVICE void load_rows(Values& x) const {
    FHEGPU_UNROLL
    for (int r = 0; r < kRadix; ++r) {
      const Complex twist = twiddles_.twist(r);
      FHEGPU_UNROLL
      for (int p = 0; p < Count; ++p) x[p][r] = row(p, r) * twist;
    }
  }

  /// Applies the rows' matrices, after which only Pass::dft() is left to do. While later mmas run,
  /// it calls mixed(r) for each x[.][r].
  template <class Mixed>
  FHEGPU_DEVICE void mix_rows(Values& x, Mixed mixed) const {
    FHEGPU_UNROLL
    for (int i = 0; i <= kRadix; ++i) {
      if (i < kRadix) Pass::mix(x, Pass::input(i), twiddles_.forward(Pass::input(i)));
      if (i > 0) mixed(Pass::input(i - 1));
    }
  }

  /// Takes spectra back to twisted rows.
  FHEGPU_DEVICE void unmix_rows(Values& x) const {
    Pass::inverse_dft(x);
    ptx::keep_order();
    FHEGPU_UNROLL
    for (int i = 0; i < kRadix; ++i) {
      Pass::mix(x, Pass::output(i), twiddles_.inverse(Pass::output(i)));
    }
  }

  /// Untwists and stores this thread's rows. This is the inverse transform's first use of the
  /// tiles.
  FHEGPU_DEVICE void store_rows(Values& x) const {
    // The compiler moves no shared load above a shared store, so twists are read ahead by hand.
    // Each value is stored among the next one's products.
    constexpr int kAhead = 2;
    Complex twists[kRadix];
    FHEGPU_UNROLL
    for (int i = -kAhead; i <= kRadix; ++i) {
      if (i + kAhead < kRadix) twists[i + kAhead] = twiddles_.twist(Pass::output(i + kAhead));
      FHEGPU_UNROLL
      for (int p = 0; p < Count; ++p) {
        if (i > 0) row(p, Pass::output(i - 1)) = x[p][Pass::output(i - 1)];
        if (i < 0 || i == kRadix) continue;
        x[p][Pass::output(i)] = x[p][Pass::output(i)] * conjugate(twists[i]);
      }
      // With two polynomials the compiler's own order is the faster one.
      if (i == -1 || (Count != 2 && i >= 0 && i < kRadix - 1 && i % 2 == 0)) ptx::keep_order();
    }
  }

 private:
  FHEGPU_DEVICE static u32 thread() { return threadIdx.x % tuned::kGroupThreads; }

  [[nodiscard]] FHEGPU_DEVICE Complex& column(int c, int k) const { return column_[4 * k + c]; }
  [[nodiscard]] FHEGPU_DEVICE Complex& row(int p, int r) const {
    Complex* const first = tiles_[p].values + (Tile::kQuarter * (thread() / kWarpSize) + lane());
    return first[Tile::kPitch * r];
  }

  Twiddles twiddles_;
  Tile (&tiles_)[Count];
  Complex* column_;
};

}  // namespace fhegpu::kernels::fft
