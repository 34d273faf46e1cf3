#pragma once

// Where everything lies in the fixed-shape kernel (kernel.cuh): an instance's Config as
// compile-time constants, the cells that each thread takes in a pass, and the block's shared
// memory.

#include <bit>
#include <type_traits>

#include "kernels/bootstrap/fixed_shape/arithmetic.cuh"
#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/bootstrap/fixed_shape/exchange.cuh"
#include "kernels/core/decomposition.hpp"
#include "kernels/ptx/synchronization.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// Chooses which cells each item of a pass takes, so as to avoid bank conflicts. The bits of an
/// item's number are dealt out to those bits of a cell's index that the pass does not split.
/// Hexadecimal digit b of the result is the position in the cell's index that the item's bit b
/// gets.
///
/// Shared memory serves eight lanes' cells at once if they lie in different banks, that is, if
/// their places differ modulo 8. So an item's lowest three bits get the first index bits, from
/// `first_lane_bit` on, that move a cell's place by an odd multiple of 1, 2 and 4. The other bits
/// follow in order.
constexpr u64 item_bits(const Config& config, Pass pass, int first_lane_bit) {
  const int cell_bits = exact_log2(config.block_cells());
  u32 taken = (1U << pass.log_span) - (1U << pass.log_part());
  u64 order = 0;
  int count = 0;
  const auto take = [&](int bit) {
    order |= static_cast<u64>(bit) << 4 * count++;
    taken |= 1U << bit;
  };
  for (int bank_bit = 0; bank_bit < 3; ++bank_bit) {
    for (int bit = first_lane_bit; bit < cell_bits; ++bit) {
      if ((taken >> bit & 1) != 0 || std::countr_zero(config.place(1U << bit)) != bank_bit)
        continue;
      take(bit);
      break;
    }
  }
  for (int bit = 0; bit < cell_bits; ++bit) {
    if ((taken >> bit & 1) == 0) take(bit);
  }
  return order;
}

/// The sizes of one instance as static constants, since device code cannot call Config's functions
/// at run time. This type is the `L` of every template in this folder. `Entry` is a type whose
/// `kConfig` is the instance's Config, where most of these figures are explained.
template <class Entry>
struct Layout {
  static constexpr Config kConfig = Entry::kConfig;
  static constexpr Shape kShape = kConfig.shape;

  static constexpr bool kIsFft = kShape.is_fft();
  static constexpr u32 kSize = kShape.polynomial_size;
  static constexpr u32 kGlweSize = kShape.glwe_size;
  static constexpr u32 kLevels = kShape.levels;
  static constexpr u32 kRows = kShape.rows();
  static constexpr u32 kTerms = kShape.terms;
  static constexpr bool kMultiBit = kShape.multi_bit;
  static constexpr bool kReadsBundles = kConfig.reads_bundles != 0;
  static constexpr bool kReproducible = kConfig.reproducible != 0;
  static constexpr u32 kCells = kShape.cells();
  /// How the accumulator's coefficients are kept: as the top 32 bits of the torus, or as all 64.
  using Words = std::conditional_t<kShape.word_bytes == sizeof(u32), HalfWords, WholeWords>;
  using Word = typename Words::Word;
  /// The integer that holds all digits of a Word.
  using Packed = std::conditional_t<kShape.digit_bytes == sizeof(u32), u32, u64>;

  static constexpr u32 kCiphertexts = kConfig.ciphertexts;
  static constexpr u32 kPolynomials = kConfig.polynomials();
  /// The thread blocks of a cluster, or 1 without clusters.
  static constexpr u32 kBlocks = kConfig.cluster_blocks;
  static constexpr u32 kBlockCells = kConfig.block_cells();
  static constexpr u32 kThreads = kConfig.threads();
  static constexpr u32 kPolynomialThreads = kConfig.polynomial_threads();
  /// The threads of a block that have a column.
  static constexpr u32 kColumnThreads = kPolynomials * kPolynomialThreads;
  static constexpr bool kHasProductWarps = kConfig.product_threads > 0;
  static constexpr u32 kProductThreads = kConfig.multiplying_threads();
  static constexpr u32 kFirstProductThread = kThreads - kProductThreads;
  /// The threads that are in no product warp, whether or not they have a column.
  static constexpr u32 kTransformThreads = kThreads - kConfig.product_threads;
  static_assert(!kHasProductWarps || kColumnThreads == kTransformThreads,
                "a barrier lies within the column pass");
  static constexpr int kColumnRadix = kConfig.column_radix;
  /// The columns of a polynomial, which is also the distance between a column's coefficients.
  static constexpr u32 kColumns = kPolynomialThreads * kBlocks;
  /// The coefficients in a column: two for each point of an FFT, and one for each of an NTT.
  static constexpr int kColumnWords = kSize / kColumns;
  static constexpr int kMiddlePasses = kConfig.middle_passes();
  static constexpr u32 kModuli = kShape.moduli;
  static constexpr u32 kSpectraSets = kConfig.spectra_sets();
  /// The twiddles of all middle passes and of the product, for one modulus.
  static constexpr u32 kTwiddles = kConfig.first_twiddle(kMiddlePasses + 1);
  static constexpr bool kTransposedKey = kConfig.transposed_key();

  static constexpr u32 kLevelPitch = kConfig.level_pitch();
  static constexpr u32 kPolynomialPitch = kConfig.polynomial_pitch();

  /// Returns Config::place(cell), in a form that device code can call.
  FHEGPU_HOST_DEVICE static constexpr u32 place(u32 cell) {
    constexpr int kPeriod = kConfig.padding_period();
    constexpr bool kTwice = kConfig.pads_twice();
    return cell + (cell >> kPeriod) + (kTwice ? cell / 64 : 0);
  }
};

/// The sizes of middle pass `Index` of the Layout L or, for Index = L::kMiddlePasses, of the stages
/// that the product does. An item of a pass is what a thread transforms in its registers at one
/// time: kRadix cells of one node, kPartCells apart, and so one from each of the node's parts.
template <class L, int Index>
struct PassLayout {
  static constexpr Pass kPass = L::kConfig.pass(Index);
  static constexpr int kLogSpan = kPass.log_span;
  static constexpr int kRadix = 1 << kPass.bits;
  static constexpr u32 kPartCells = 1U << kPass.log_part();
  /// The items in a block's share of one spectrum.
  static constexpr u32 kItems = L::kBlockCells / kRadix;
  /// The nodes that the pass starts from in a block's share of a spectrum. Their twiddles lie as
  /// [index in the node's subtree][node].
  static constexpr u32 kNodes = L::kBlockCells >> kLogSpan;
  static constexpr u32 kTwiddlesPerNode = L::kConfig.twiddles_per_node(kPass);
  static constexpr u32 kFirstTwiddle = L::kConfig.first_twiddle(Index);

  /// Returns the first cell of an item, by moving the item's bits as item_bits() says. So if a and
  /// b share no bit, first_cell(a + b) is first_cell(a) + first_cell(b).
  FHEGPU_HOST_DEVICE static constexpr u32 first_cell(u32 item) {
    // In the product, neighbouring lanes must also read neighbouring cells of the key. In a
    // transposed key those are 8 apart in the spectrum, so the lanes' bits start at bit 3.
    constexpr bool kReadsTransposed = Index == L::kMiddlePasses && L::kTransposedKey;
    constexpr u64 kOrder = item_bits(L::kConfig, kPass, kReadsTransposed ? 3 : 0);
    u32 cell = 0;
    // The bits that move by the same distance share one mask and one shift. The masks are constants
    // once the loops are unrolled.
    FHEGPU_UNROLL
    for (int distance = -kLog2<L::kBlockCells>; distance < kLog2<L::kBlockCells>; ++distance) {
      u32 mask = 0;
      FHEGPU_UNROLL
      for (int bit = 0; bit < kLog2<kItems>; ++bit) {
        if (static_cast<int>(kOrder >> 4 * bit & 15) == bit + distance) mask |= 1U << bit;
      }
      cell |= distance < 0 ? (item & mask) >> -distance : (item & mask) << distance;
    }
    return cell;
  }
};

/// The arithmetic of the Layout L's transform; see arithmetic.cuh.
template <class L>
using ArithmeticOf = std::conditional_t<L::kIsFft, FftArithmetic<L>, NttArithmetic<L>>;

template <class L>
using CellOf = typename ArithmeticOf<L>::Cell;

/// The way in which the Layout L's columns reach other threads; see exchange.cuh.
template <class L>
using ExchangeOf =
    std::conditional_t<L::kBlocks == 1, BlockExchange<L, CellOf<L>>, ClusterExchange<L, CellOf<L>>>;

/// The shared memory of one thread block of the Layout L. The planner knows its size only by the
/// bound Config::shared_bytes(), which must cover every member.
template <class L>
struct Shared {
  struct NoRoots {};

  /// The digits' spectra and then the products, each set as [ciphertext][polynomial][level][place
  /// of the cell].
  CellOf<L> spectra[L::kSpectraSets][L::kPolynomials * L::kPolynomialPitch];
  typename ExchangeOf<L>::Storage exchange;
  /// The roots of unity from which the product looks up monomials, if it forms keybundles.
  std::conditional_t<L::kTerms == 1, NoRoots, typename ArithmeticOf<L>::Roots> roots;
  /// The twiddles of the middle passes and the product, as load_twiddles() lays them out.
  typename ArithmeticOf<L>::StoredTwiddle twiddles[L::kModuli][L::kTwiddles];
  /// The degrees of this step and the next, as [step % 2][term][ciphertext].
  alignas(16) u32 degrees[2][L::kTerms * L::kCiphertexts];
  /// The column threads arrive at a modulus's barrier when they have written its spectra. Only
  /// BlindRotation::kConfirmsSpectra uses these.
  ptx::ArrivalBarrier spectra_written[L::kSpectraSets];

  FHEGPU_DEVICE CellOf<L>* spectra_of(u32 modulus) {
    return spectra[L::kSpectraSets == 1 ? 0 : modulus];
  }
};

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
