#pragma once

// What the fixed-shape kernel does with cells that are complex values. ntt_arithmetic.cuh has the
// same members for residues.

#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/bootstrap/rotation.hpp"
#include "kernels/ptx/sync.cuh"

namespace fhegpu::kernels::fixed {

/// The twiddles of a column pass, which all threads share. As kernel parameters they cost neither
/// loads nor registers.
template <int Radix>
struct ColumnTwiddles {
  Twiddle top[Radix / 2];
  Twiddle dft[Radix / 4];
  Twiddle untwist[Radix];

  ColumnTwiddles() {
    for (int i = 0; i < Radix / 2; ++i) top[i] = subtree_twiddle(1, i);
    for (int i = 0; i < Radix / 4; ++i) dft[i] = make_twiddle(-2.0L * i / Radix);
    for (int i = 0; i < Radix; ++i) untwist[i] = make_twiddle(-0.5L * i / Radix);
  }
};

template <class L>
class FftArithmetic {
 public:
  using Cell = Complex;
  using Point = Complex;
  using Sum = Complex;
  using StoredTwiddle = Twiddle;
  using Constants = ColumnTwiddles<L::kColumnRadix>;
  using Word = typename L::Word;

  /// The 2N roots of unity, as products. The exponents of a warp's slots differ only in their top
  /// bits, so its lanes share a fine root.
  struct Roots {
    static constexpr u32 kFine = 2 * L::kSize / kCoarseRoots;
    Complex coarse[kCoarseRoots];  ///< In bit-reversed order, which keeps eight lanes' banks apart.
    Complex fine[kFine];
  };

  FHEGPU_DEVICE static constexpr u32 moduli(const Rotation& /*rotation*/) { return 1; }

  FHEGPU_DEVICE FftArithmetic(const Rotation& rotation, const Constants& constants, u32 /*modulus*/)
      : rotation_(rotation), constants_(constants) {}

  [[nodiscard]] FHEGPU_DEVICE const Cell* ggsw(size_t index) const {
    return rotation_.key.values + index * ggsw_pitch();
  }
  FHEGPU_DEVICE static constexpr u32 ggsw_pitch() { return L::kRows * L::kGlweSize * L::kCells; }

  [[nodiscard]] FHEGPU_DEVICE Twiddle subtree_twiddle(u32 node, u32 index) const {
    return rotation_.fourier.twiddles(node)[static_cast<int>(index)];
  }

  /// The whole block calls this; a barrier must follow.
  FHEGPU_DEVICE void load(Roots& roots) const {
    for (u32 i = threadIdx.x; i < kCoarseRoots + Roots::kFine; i += L::kThreads) {
      if (i < kCoarseRoots) {
        roots.coarse[i] =
            rotation_.fourier.root(reverse_bits(i, kLog2<kCoarseRoots>) * Roots::kFine);
      } else {
        roots.fine[i - kCoarseRoots] = rotation_.fourier.root(i - kCoarseRoots);
      }
    }
  }

  /// The column pass over the words `digit(r)`.
  template <class Digit>
  FHEGPU_DEVICE void split_column(Point (&x)[L::kColumnRadix], Digit digit) const {
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnRadix; ++r) {
      x[r] = {static_cast<double>(digit(r)), static_cast<double>(digit(r + L::kColumnRadix))};
    }
    kernels::split(x, constants_.top);
  }

  /// Its inverse, which adds to `words`.
  FHEGPU_DEVICE void merge_column(Point (&x)[L::kColumnRadix],
                                  Word (&words)[L::kColumnWords]) const {
    inverse_dft(x, constants_.dft);
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnRadix; ++r) {
      const Twiddle w = constants_.untwist[r];
      const Complex scaled = r == 0 ? x[r] : shear(x[r], w.tan) * w.cos;
      words[r] += L::Words::from_scaled(scaled.re);
      words[r + L::kColumnRadix] += L::Words::from_scaled(scaled.im);
    }
  }

  // `table` has the twiddles of a pass with `Nodes` nodes.

  template <u32 Nodes, int Radix>
  FHEGPU_DEVICE void split(Cell (&x)[Radix], const Twiddle* table, u32 node) const {
    kernels::split(x, SubtreeTwiddles{table + node, Nodes});
  }

  template <u32 Nodes, int Radix>
  FHEGPU_DEVICE void merge(Cell (&x)[Radix], const Twiddle* table, u32 node) const {
    kernels::merge(x, SubtreeTwiddles{table + node, Nodes});
  }

  /// A cell is one slot, so no stage lies within it.
  struct WithinCell {
    FHEGPU_DEVICE static void split(Cell& /*cell*/) {}
    FHEGPU_DEVICE static void merge(Cell& /*cell*/) {}
  };
  FHEGPU_DEVICE static WithinCell within(u32 /*cell*/) { return {}; }

  FHEGPU_DEVICE static Cell monomial(const Roots& roots, u32 cell, u32 degree) {
    // Each factor is scaled so that a product has its root's offset in bytes under a mask. That
    // takes five instructions for both look-ups, and the look-ups bound a multi-bit step.
    const u32 exponent = 4 * reverse_bits(cell, kLog2<L::kCells>) + 1;
    const u32 for_fine = exponent * sizeof(Complex);
    const u32 for_coarse = exponent << (32 - kLog2<2 * L::kSize * sizeof(Complex)>);
    const auto at = [](const auto& table, u32 bytes) {
      return *reinterpret_cast<const Complex*>(reinterpret_cast<const char*>(table) +
                                               (bytes & (sizeof(table) - sizeof(Complex))));
    };
    return at(roots.coarse, reverse_bits(ptx::opaque(for_coarse) * degree, 32)) *
           at(roots.fine, ptx::opaque(for_fine) * degree);
  }

  FHEGPU_DEVICE static Sum sum_of(Cell cell) { return cell; }
  FHEGPU_DEVICE static Sum add_product(Sum sum, Cell a, Cell b) { return multiply_add(a, b, sum); }
  FHEGPU_DEVICE static Cell cell_of(Sum sum) { return sum; }

 private:
  const Rotation& rotation_;
  const Constants& constants_;
};

}  // namespace fhegpu::kernels::fixed
