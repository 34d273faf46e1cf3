#pragma once

// The compile-time parameters of the fixed-shape blind rotation kernel, and the sizes that follow
// from them. This header is plain C++, so that the planner can weigh an instance of the kernel
// without CUDA. kernel.cuh says what the kernel computes; the words that it uses are defined here.
//
// The kernel multiplies polynomials modulo X^N + 1 by a negacyclic FFT or NTT. Either transform is
// a binary tree of remainders (fft/butterflies.hpp). Its root is the polynomial, each radix-2 stage
// splits every node into two nodes of half the size, in place, and the leaves are the spectrum.
//
// - A point is one value of a transform: for an FFT, the complex number made of coefficients j and
//   j + N/2, and for an NTT, one residue modulo a prime.
// - A cell is 16 bytes of points: one complex number, or four residues. Spectra and the key are
//   addressed in cells, which lets one kernel serve both transforms.
// - A modulus is one of an NTT's primes. An FFT counts as having a single modulus.
// - A pass of radix R is log2(R) stages that a thread does on R values in its registers.
// - A column is the R points that a thread has in the first pass. With the polynomial written as a
//   matrix of R rows, they are one column of it.
//
// A transform has three parts, and its values go through shared memory between passes. For example,
// take an FFT at N = 2048, with column_radix 16 and product_radix 2:
//
//     part            nodes x cells            who does it
//     column pass      1 x 1024 ->   16 x 64   64 threads; thread t has points t + 64 r
//     middle pass 0   16 x   64 ->   64 x 16   the same threads, 4 cells at a time
//     middle pass 1   64 x   16 ->  512 x  2   the same threads, 8 cells at a time
//     product        512 x    2 -> 1024 x  1   any thread, just before it multiplies by the key
//
// The inverse transform runs the same parts from the bottom up.

#include <algorithm>

#include "kernels/bootstrap/settings.hpp"
#include "kernels/ntt/butterflies.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

enum class Transform : u8 { kFft, kNtt };

inline constexpr size_t kCellBytes = 16;
/// The most cells that a thread transforms at a time, for which it needs half of its registers.
inline constexpr u32 kLargestRadix = 32;
/// An FFT instance looks up each of the 2N roots of unity as the product of a coarse and a fine
/// root, so that two small tables replace a large one. The coarse table has this many entries.
inline constexpr u32 kCoarseRoots = 32;
/// A thread reads its column of a rotated polynomial in this many runs, each of which has one sign
/// and does not wrap around. See Config::window_words().
inline constexpr u32 kWindowRuns = 8;

/// The bootstraps that an instance can compute. The number of steps and the base of the gadget
/// decomposition are run-time values, and so are not here.
struct Shape {
  Transform transform;
  u32 glwe_size;        ///< k + 1, the polynomials of a GLWE ciphertext.
  u32 polynomial_size;  ///< N, the coefficients of a polynomial.
  u32 levels;           ///< The digits into which the gadget decomposition cuts a word.
  /// The GGSWs that a step reads: 1 for a classic bootstrap, and 2^g for a multi-bit one whose
  /// keybundles this kernel forms.
  u32 terms = 1;
  /// Whether a step replaces the accumulator with its product, whoever forms the keybundle.
  bool multi_bit = false;
  /// The size of a coefficient of the accumulator: 4 where its top half is enough, and else 8.
  u32 word_bytes = 4;
  /// The size of the integer that holds all digits of a word: 4 or 8.
  u32 digit_bytes = 4;
  u32 moduli = 1;  ///< The primes of an NTT's key, or 1 for an FFT.

  bool operator==(const Shape&) const = default;

  /// Returns the rows of a GGSW. Row level * glwe_size + p multiplies that level's digits of
  /// polynomial p.
  [[nodiscard]] constexpr u32 rows() const { return glwe_size * levels; }
  [[nodiscard]] constexpr bool is_fft() const { return transform == Transform::kFft; }
  /// Returns the cells of one spectrum.
  [[nodiscard]] constexpr u32 cells() const { return polynomial_size / (is_fft() ? 2 : 4); }
  /// Returns the points of one spectrum, which are the values that the column pass works on.
  [[nodiscard]] constexpr u32 points() const { return polynomial_size / (is_fft() ? 2 : 1); }
};

/// A pass of radix 2^bits, which splits each node of 2^log_span cells into 2^bits parts of
/// 2^log_part() cells.
struct Pass {
  int log_span;
  int bits;

  [[nodiscard]] constexpr int log_part() const { return log_span - bits; }
};

/// All that one compiled instance of the kernel is: a shape, and the Settings by which it divides
/// its work. Layout (layout.cuh) turns a Config into constants. search_space.cpp says which
/// settings fit together.
struct Config : Settings {
  Shape shape;

  bool operator==(const Config&) const = default;

  /// Returns the threads of one block that have a column of any one polynomial.
  [[nodiscard]] constexpr u32 polynomial_threads() const {
    return shape.points() / column_radix / cluster_blocks;
  }
  /// Returns the polynomials of all the accumulators of a block or cluster.
  [[nodiscard]] constexpr u32 polynomials() const { return ciphertexts * shape.glwe_size; }
  /// Returns the size of a block. The threads with a column come first, and the product warps last.
  [[nodiscard]] constexpr u32 threads() const {
    const u32 with_columns = polynomials() * polynomial_threads();
    return static_cast<u32>(round_up(std::max(least_threads, with_columns), kWarpSize)) +
           product_threads;
  }
  /// Returns the cells of a spectrum that lie in one block's shared memory.
  [[nodiscard]] constexpr u32 block_cells() const { return shape.cells() / cluster_blocks; }

  /// Returns the threads that do the product: the product warps, or else all.
  [[nodiscard]] constexpr u32 multiplying_threads() const {
    return product_threads > 0 ? product_threads : threads();
  }
  /// Returns `slice_rows`, with its default spelled out.
  [[nodiscard]] constexpr u32 rows_per_slice() const {
    return slice_rows > 0 ? slice_rows : shape.rows();
  }
  /// Returns the key cells that a thread loads for one slice of rows.
  [[nodiscard]] constexpr u32 slice_loads() const {
    return shape.terms * rows_per_slice() * product_radix * shape.glwe_size;
  }
  /// Returns the cells that each thread with a column has in a middle pass, and so the largest
  /// radix that such a pass can have.
  [[nodiscard]] constexpr u32 thread_cells() const {
    return column_radix / (shape.points() / shape.cells());
  }

  /// Returns the fewest middle passes that can do the stages between the column pass and the
  /// product.
  [[nodiscard]] constexpr int middle_passes() const {
    return static_cast<int>(ceil_div(middle_bits(), exact_log2(thread_cells())));
  }

  /// Returns middle pass `index` or, for index middle_passes(), the stages that the product does.
  /// The middle passes share their stages as evenly as they can.
  [[nodiscard]] constexpr Pass pass(int index) const {
    const int product_bits = exact_log2(product_radix);
    if (index == middle_passes()) return {product_bits, product_bits};
    const auto bits_before = [&](int i) { return middle_bits() * i / middle_passes(); };
    return {product_bits + middle_bits() - bits_before(index),
            bits_before(index + 1) - bits_before(index)};
  }

  /// Returns the twiddles that a pass stores for each node that it starts from. The pass splits
  /// that node and its descendants, 2^bits - 1 nodes in all, and each has a twiddle. An FFT leaves
  /// out the odd descendants, whose twiddles are i times their siblings'.
  [[nodiscard]] constexpr u32 twiddles_per_node(Pass pass) const {
    return shape.is_fft() ? (1U << pass.bits) / 2 : (1U << pass.bits) - 1;
  }

  /// Returns where the twiddles of pass `index` start in a block's table, which is the number of
  /// twiddles of the passes before it.
  [[nodiscard]] constexpr u32 first_twiddle(int index) const {
    u32 count = 0;
    for (int i = 0; i < index; ++i) {
      count += twiddles_per_node(pass(i)) * (block_cells() >> pass(i).log_span);
    }
    return count;
  }

  /// Returns whether the GGSWs that the product reads are in SlotOrder::kTransposed, as an FFT's
  /// classic keys and stored keybundles are.
  [[nodiscard]] constexpr bool transposed_key() const { return shape.is_fft() && shape.terms == 1; }

  /// In shared memory a spectrum has a cell of padding after every 2^padding_period() cells. The
  /// banks are eight cells wide, and eight threads that each have one node of the last pass would
  /// otherwise meet in the same banks.
  [[nodiscard]] constexpr int padding_period() const {
    return transposed_key() || product_radix > 1 ? 3 : std::max(3, pass(middle_passes() - 1).bits);
  }
  /// Returns whether a spectrum has one more cell of padding after every 64. A middle pass of radix
  /// 16 or more with parts of under 8 cells needs it: its threads' nodes are a multiple of 16 cells
  /// apart, which one cell in every 8 would leave an even distance.
  [[nodiscard]] constexpr bool pads_twice() const {
    for (int i = 0; i < middle_passes(); ++i) {
      if (pass(i).log_part() < 3 && pass(i).bits > 3 && padding_period() == 3) return true;
    }
    return false;
  }
  /// Returns where a cell lies in a block's padded share of a spectrum. If a and b share no bit,
  /// place(a + b) is place(a) + place(b), so the kernel can split an address into a part that
  /// depends on the thread and a constant.
  [[nodiscard]] constexpr u32 place(u32 cell) const {
    return cell + (cell >> padding_period()) + (pads_twice() ? cell / 64 : 0);
  }
  /// Returns the distance in cells between the spectra of two consecutive levels of a polynomial.
  [[nodiscard]] constexpr u32 level_pitch() const { return place(block_cells() - 1) + 1; }
  /// Returns the distance in cells from one polynomial's spectra to the next one's. That memory
  /// also holds the polynomial's window, unless windows have their own. Where polynomials share a
  /// warp, the pitch is 4 modulo 8, so that neighbours start half of the banks apart.
  [[nodiscard]] constexpr u32 polynomial_pitch() const {
    const size_t window = shape.multi_bit || has_own_windows() ? 0 : window_words();
    const size_t cells =
        std::max(size_t{shape.levels} * level_pitch(), window * shape.word_bytes / kCellBytes);
    return static_cast<u32>(polynomial_threads() < kWarpSize ? round_up(cells, 8) + 4 : cells);
  }

  /// Returns the size of a window: the shared memory through which a classic step passes a
  /// polynomial to multiply it by a power of X. In a cluster, a block's window holds just its own
  /// columns. In a single block, the window runs on past N with the first N / kWindowRuns
  /// coefficients negated, so that a run can start anywhere and need not wrap.
  [[nodiscard]] constexpr u32 window_words() const {
    const u32 size = shape.polynomial_size;
    return cluster_blocks > 1 ? size / cluster_blocks : size + size / kWindowRuns;
  }
  /// Returns whether the windows have memory of their own. If not, they reuse the memory of the
  /// spectra, at the cost of two more barriers in a step. A multi-bit step needs no windows.
  [[nodiscard]] constexpr bool has_own_windows() const {
    return !shape.multi_bit && (cluster_blocks > 1 || product_threads > 0);
  }

  /// Returns how many moduli have their spectra in shared memory at once. With product warps all
  /// do, so that one's product can overlap another's transform; otherwise the moduli take turns.
  [[nodiscard]] constexpr u32 spectra_sets() const {
    return product_threads > 0 ? shape.moduli : 1;
  }

  /// Returns an upper bound on sizeof(Shared) (layout.cuh), for the planner and the launcher, which
  /// cannot see that type. The kernel checks the bound when it is compiled.
  [[nodiscard]] constexpr size_t shared_bytes() const {
    const size_t size = shape.polynomial_size;
    const size_t spectra = size_t{spectra_sets()} * polynomials() * polynomial_pitch() * kCellBytes;
    const size_t twiddles =
        size_t{first_twiddle(middle_passes() + 1)} * shape.moduli * (shape.is_fft() ? 16 : 8);
    const size_t roots =
        shape.is_fft() ? (kCoarseRoots + 2 * size / kCoarseRoots) * kCellBytes : size * 4;
    const size_t windows = size_t{polynomials()} * shape.word_bytes * window_words();
    // This covers the alignment of Shared's members, its placeholders and `spectra_written`.
    constexpr size_t kPadding = 48;
    const size_t barriers = cluster_blocks > 1 ? 2 * sizeof(u64) * polynomials() : 0;
    const size_t degrees = 2 * sizeof(u32) * ciphertexts * shape.terms;
    return spectra + twiddles + barriers + degrees + kPadding + (shape.terms > 1 ? roots : 0) +
           (has_own_windows() ? windows : 0);
  }

 private:
  /// Returns the stages of all middle passes together.
  [[nodiscard]] constexpr int middle_bits() const {
    return exact_log2(shape.cells() / column_radix / product_radix);
  }
};

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
