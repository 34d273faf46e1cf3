#pragma once

// The arithmetic of the fixed-shape kernel (kernel.cuh), which is all that differs between its FFT
// and its NTT instances. FftArithmetic works on complex doubles, and NttArithmetic on residues
// modulo one prime. The two have the same members, which FftArithmetic documents. config.hpp
// defines cell, point and pass. To split is to run stages of the forward transform, and to merge is
// to undo them.

#include <type_traits>

#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/bootstrap/fixed_shape/constants.hpp"
#include "kernels/bootstrap/rotation.hpp"
#include "kernels/fft/reproducible_butterflies.hpp"
#include "kernels/ntt/residues.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/ptx/synchronization.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// The arithmetic of an FFT in doubles. L is the instance's Layout.
///
/// All instances of one shape that have L::kReproducible give the same words. Their butterflies do
/// not depend on the passes, every sum over rows or terms runs in order with its multiply-adds
/// written out, and a keybundle is formed here exactly as keybundle/fourier.cu stores it.
template <class L>
class FftArithmetic {
 public:
  using Cell = Complex;
  using Point = Complex;
  using Sum = Complex;                 ///< A running sum of products of cells.
  using StoredTwiddle = fft::Twiddle;  ///< A twiddle in shared memory.
  using Constants = ColumnTwiddles;    ///< What the kernel takes as a parameter.
  using Word = typename L::Word;

  /// The 2N roots of unity, from which monomial() looks up. Root e, exp(i pi e / N), is the product
  /// of coarse root e / kFine and fine root e % kFine. The exponents of a warp's slots differ only
  /// in their top bits, so its lanes share a fine root.
  struct Roots {
    static constexpr u32 kFine = 2 * L::kSize / kCoarseRoots;
    Complex coarse[kCoarseRoots];  ///< In bit-reversed order, against bank conflicts.
    Complex fine[kFine];
  };

  /// The cells from one GGSW of the key to the next.
  static constexpr u32 kGgswPitch = L::kRows * L::kGlweSize * L::kCells;

  FHEGPU_DEVICE FftArithmetic(const Rotation& rotation, const Constants& constants, u32 /*modulus*/)
      : rotation_(rotation), constants_(constants) {}

  /// Returns the spectra of the key's GGSW number `index` for this modulus, as
  /// [output][row][position].
  [[nodiscard]] FHEGPU_DEVICE const Cell* ggsw(size_t index) const {
    return rotation_.key.values + index * kGgswPitch;
  }

  /// Returns entry `index` of the twiddles of `node` and its descendants, from global memory.
  [[nodiscard]] FHEGPU_DEVICE fft::Twiddle subtree_twiddle(u32 node, u32 index) const {
    if (L::kReproducible && index == 0) {
      return fft::reproducible_twiddle(node, rotation_.fourier.twiddles(node & ~1U)[0]);
    }
    return rotation_.fourier.twiddles(node)[static_cast<int>(index)];
  }

  /// Fills `roots`, which is in shared memory. The whole block calls this, and a barrier must
  /// follow.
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

  /// Runs the column pass into `x`, on the column whose word r is digit(r). The upper half of the
  /// column is the coefficients from N/2 on, which are the imaginary parts.
  template <class Digit>
  FHEGPU_DEVICE void split_column(Point (&x)[L::kColumnRadix], Digit digit) const {
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnRadix; ++r) {
      x[r] = {static_cast<double>(digit(r)), static_cast<double>(digit(r + L::kColumnRadix))};
    }
    fft::split(x, constants_.top);
  }

  /// Runs the inverse column pass on `x`, rounds the results to the torus, and adds them to
  /// `words`. The pass is a plain inverse DFT followed by a twist, which takes fewer operations
  /// than merge(), but rounds differently for each radix. The key's scale has already cancelled the
  /// factor N/2 that the inverse transform leaves.
  FHEGPU_DEVICE void merge_column(Point (&x)[L::kColumnRadix],
                                  Word (&words)[L::kColumnWords]) const {
    if constexpr (L::kReproducible) {
      fft::merge_reproducibly(x, constants_.top);
    } else {
      fft::inverse_dft(x, constants_.dft);
    }
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnRadix; ++r) {
      const fft::Twiddle w = constants_.untwist[r];
      const Complex scaled = L::kReproducible || r == 0 ? x[r] : fft::shear(x[r], w.tan) * w.cos;
      words[r] += L::Words::from_scaled(scaled.re);
      words[r + L::kColumnRadix] += L::Words::from_scaled(scaled.im);
    }
  }

  // split() and merge() transform one item of a middle pass or of the product: `Radix` cells of the
  // block's node number `node`. `table` has the twiddles of that pass, which has `Nodes` nodes.

  template <u32 Nodes, int Radix>
  FHEGPU_DEVICE void split(Cell (&x)[Radix], const fft::Twiddle* table, u32 node) const {
    const fft::SubtreeTwiddles twiddles{table + node, Nodes};
    if constexpr (L::kReproducible) {
      fft::split_reproducibly(x, twiddles);
    } else {
      fft::split(x, twiddles);
    }
  }

  template <u32 Nodes, int Radix>
  FHEGPU_DEVICE void merge(Cell (&x)[Radix], const fft::Twiddle* table, u32 node) const {
    const fft::SubtreeTwiddles twiddles{table + node, Nodes};
    if constexpr (L::kReproducible) {
      fft::merge_reproducibly(x, twiddles);
    } else {
      fft::merge(x, twiddles);
    }
  }

  /// The stages that lie within one cell. An FFT's cell is a single slot, so it has none.
  struct WithinCell {
    FHEGPU_DEVICE static void split(Cell& /*cell*/) {}
    FHEGPU_DEVICE static void merge(Cell& /*cell*/) {}
  };
  FHEGPU_DEVICE static WithinCell within(u32 /*cell*/) { return {}; }

  /// Returns the spectrum of X^degree at `cell`. A slot holds a polynomial's value at root e = 4 *
  /// (the slot's bits, reversed) + 1, so this is root e * degree.
  FHEGPU_DEVICE static Cell monomial(const Roots& roots, u32 cell, u32 degree) {
    // The exponent is scaled in advance for each table, so that its product with the degree needs
    // only a mask, and for the coarse table a bit reversal, to become an offset in bytes. That
    // takes five instructions for both look-ups, which are what limits the speed of a multi-bit
    // step.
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

  /// A Sum starts from a cell, gains products a * b, and ends as a cell again.
  FHEGPU_DEVICE static Sum sum_of(Cell cell) { return cell; }
  FHEGPU_DEVICE static Sum add_product(Sum sum, Cell a, Cell b) { return multiply_add(a, b, sum); }
  FHEGPU_DEVICE static Cell cell_of(Sum sum) { return sum; }

 private:
  const Rotation& rotation_;
  const Constants& constants_;
};

/// The arithmetic of an NTT modulo one of the key's primes. L is the instance's Layout. Residues
/// are reduced lazily; ntt/butterflies.hpp proves that no sum overflows within the limits asserted
/// here.
template <class L>
class NttArithmetic {
 public:
  static_assert(L::kSize <= ntt::kLargestSize && L::kRows <= ntt::kMostReducedRows &&
                    L::kTerms <= ntt::kMostTerms,
                "a lazy sum could overflow");
  static_assert(L::kBlocks == 1, "a node's mirror image must be in the same block");
  static_assert(L::kColumnRadix <= ntt::UniformConstants::kTopNodes);

  using Cell = ntt::Cell;
  using Point = i32;
  using Sum = ntt::CellSum;
  using StoredTwiddle = ntt::Factor;
  using Constants = NttConstants;
  using Word = typename L::Word;

  /// The powers of one prime's root of unity, which monomial() looks up.
  struct Roots {
    Cell cells[L::kCells];
  };

  /// The cells of one GGSW for one prime. The key lies as [GGSW][prime].
  static constexpr u32 kPrimeCells = L::kRows * L::kGlweSize * L::kCells;
  static constexpr u32 kGgswPitch = L::kModuli * kPrimeCells;

  FHEGPU_DEVICE NttArithmetic(const Rotation& rotation, const Constants& constants, u32 prime)
      : rotation_(rotation), constants_(constants.of_prime[prime]), index_(prime) {}

  [[nodiscard]] FHEGPU_DEVICE const Cell* ggsw(size_t index) const {
    return rotation_.ntt_key.cells + index * kGgswPitch + index_ * kPrimeCells;
  }

  /// Returns a twiddle of the subtree of `node`. `index` counts the subtree's nodes breadth first,
  /// from 0 for `node` itself.
  [[nodiscard]] FHEGPU_DEVICE ntt::Factor subtree_twiddle(u32 node, u32 index) const {
    const int depth = 31 - __clz(static_cast<int>(index + 1));
    return twiddles()[(node << depth) + low_bits(index + 1, depth)];
  }

  /// Starts copying this prime's roots to shared memory. The whole block calls this, and
  /// ptx::await_copies() and a barrier must follow.
  FHEGPU_DEVICE void load(Roots& roots) const {
    const auto* const cells = reinterpret_cast<const Cell*>(rotation_.ntt_tables.roots(index_));
    for (u32 i = threadIdx.x; i < L::kCells; i += L::kThreads) {
      ptx::copy_async(&roots.cells[i], cells + i);
    }
    ptx::commit_copies();
  }

  /// Runs the column pass into `x`, on the column whose word r is digit(r).
  template <class Digit>
  FHEGPU_DEVICE void split_column(Point (&x)[L::kColumnRadix], Digit digit) const {
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnRadix; ++r) x[r] = digit(r);
    ntt::split(x, constants_.top, prime());
  }

  /// Runs the inverse column pass on `x`, and adds this prime's share of the product to `words`. By
  /// the Chinese remainder theorem, the primes' shares sum to the product on the torus
  /// (ntt/tables.hpp).
  FHEGPU_DEVICE void merge_column(Point (&x)[L::kColumnRadix],
                                  Word (&words)[L::kColumnWords]) const {
    ntt::merge_root(x, constants_.top, prime());
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnRadix; ++r) {
      // merge_root() leaves out the upper half's product with the root's twiddle. The constant that
      // takes that half to the torus includes it.
      const int upper = 2 * r / L::kColumnRadix;
      if constexpr (std::is_same_v<Word, u32>) {
        words[r] = constants_.to_half_words[upper].times(x[r], words[r]);
      } else {
        words[r] = constants_.to_whole_words[upper].times(x[r], words[r]);
      }
    }
  }

  // split() and merge() are as in FftArithmetic. The inverse of a node's twiddle is minus the
  // twiddle of its mirror image, node Nodes - 1 - node, so one table serves both directions.

  template <u32 Nodes, int Radix>
  FHEGPU_DEVICE void split(Cell (&x)[Radix], const ntt::Factor* table, u32 node) const {
    ntt::split(x, Subtree<Nodes>{table + node}, prime());
  }

  template <u32 Nodes, int Radix>
  FHEGPU_DEVICE void merge(Cell (&x)[Radix], const ntt::Factor* table, u32 node) const {
    ntt::merge(x, Subtree<Nodes>{table + (Nodes - 1 - node)}, prime());
  }

  /// The transform's last two stages, which lie among the four residues of a cell. Their twiddles
  /// are nearly as many as a spectrum's values, so they stay in global memory.
  class WithinCell {
   public:
    FHEGPU_DEVICE WithinCell(const ntt::Factor* twiddles, u32 cell, const ntt::Prime& prime)
        : prime_(prime) {
      load(own_, twiddles, L::kCells + cell);
      load(mirrored_, twiddles, 2 * L::kCells - 1 - cell);
    }

    FHEGPU_DEVICE void split(Cell& cell) const {
      ntt::split(cell.residues, own_, prime_);
      if constexpr (kReducesDigits) cell = ntt::reduced(cell, prime_);
    }
    FHEGPU_DEVICE void merge(Cell& cell) const {
      ntt::merge<ntt::kProductDoublings>(cell.residues, mirrored_, prime_);
    }

   private:
    using Twiddles = ntt::Factor[Cell::kResidues];

    /// Loads the twiddle of `node`, and in one more load those of its two children.
    FHEGPU_DEVICE static void load(Twiddles& subtree, const ntt::Factor* twiddles, u32 node) {
      const int2 parent = __ldg(reinterpret_cast<const int2*>(twiddles) + node);
      const int4 children = __ldg(reinterpret_cast<const int4*>(twiddles) + node);
      subtree[1] = {parent.x, parent.y};
      subtree[2] = {children.x, children.y};
      subtree[3] = {children.z, children.w};
    }

    Twiddles own_;
    Twiddles mirrored_;
    const ntt::Prime& prime_;
  };
  [[nodiscard]] FHEGPU_DEVICE WithinCell within(u32 cell) const {
    return {twiddles(), cell, prime()};
  }

  FHEGPU_DEVICE static Cell monomial(const Roots& roots, u32 cell, u32 degree) {
    return ntt::monomial(roots.cells[0].residues, kLog2<L::kSize>, cell, degree);
  }

  FHEGPU_DEVICE static Sum sum_of(Cell cell) { return Sum::of(cell); }
  FHEGPU_DEVICE static Sum add_product(Sum sum, Cell a, Cell b) { return sum.plus_product(a, b); }
  [[nodiscard]] FHEGPU_DEVICE Cell cell_of(Sum sum) const { return sum.reduced(prime()); }

 private:
  /// Whether a GGSW has so many rows that their sum would overflow with unreduced digits.
  static constexpr bool kReducesDigits =
      L::kRows > (L::kMultiBit ? ntt::kMostRows : ntt::kMostClassicRows);

  /// One node's twiddles in the table of a pass with `Nodes` nodes, indexed from 1 for the node
  /// itself.
  template <u32 Nodes>
  struct Subtree {
    const ntt::Factor* first;

    FHEGPU_DEVICE ntt::Factor operator[](int index) const { return first[(index - 1) * Nodes]; }
  };

  [[nodiscard]] FHEGPU_DEVICE const ntt::Prime& prime() const { return constants_.prime; }
  [[nodiscard]] FHEGPU_DEVICE const ntt::Factor* twiddles() const {
    return rotation_.ntt_tables.twiddles(index_);
  }

  const Rotation& rotation_;
  const ntt::UniformConstants& constants_;
  u32 index_;  ///< Which of the key's primes this is.
};

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
