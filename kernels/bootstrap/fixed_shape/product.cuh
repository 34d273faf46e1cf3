#pragma once

// The middle of a step of the fixed-shape kernel (kernel.cuh): the spectra of the digits times the
// spectra of the step's GGSW. config.hpp defines cell, pass and modulus.
//
// A product of polynomials is a pointwise product of their spectra. So at each cell s, an external
// product is a vector times a matrix. The vector has one value from the spectrum of each of the
// (k + 1) * levels polynomials of digits, and this file calls those values digits too. The matrix
// has a row for each of them, and a column for each output, one of the result's k + 1 polynomials:
//
//     product[c][output][s] = sum over rows of digits[c][row][s] * G[row][output][s]
//
// for each ciphertext c. In a classic step G is the step's GGSW, which all ciphertexts share. In a
// multi-bit step it is the ciphertext's keybundle, which is either read like a GGSW, or formed here
// in registers and never stored:
//
//     G[row][output][s] = sum over terms j of (X^degree[c][j])[s] * GGSW_j[row][output][s]
//
// The digits are in shared memory. The key goes from global memory straight to registers, and much
// of the code serves to hide the latency of those loads and to use each for several ciphertexts.

#include <bit>

#include "kernels/bootstrap/fixed_shape/layout.cuh"
#include "kernels/core/ggsws.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// One thread's part in the products of a block's ciphertexts, for one step and one modulus. L is
/// the instance's Layout. A thread uses it like this:
///
///     Product<L> product(arithmetic, first_ggsw, shared);  // Starts the first loads of the key.
///     ... a barrier, after which all spectra are written ...
///     product.run(shared, modulus, step);
///
/// The work is cut into items. An item is a set of kRadix neighbouring cells, in every row and
/// every output, for kItemCiphertexts ciphertexts. Thread t takes items t, t + kThreads, and so on.
/// P::first_cell() numbers the sets of cells so that neighbouring lanes read neighbouring cells of
/// the key, which need not be neighbours in the spectrum. Items of the same cells but other
/// ciphertexts need the same key values, so up to four of them share a warp, and with it one
/// request to L2. With four ciphertexts, two to an item:
///
///     item                0 .. 15     16 .. 31     32 .. 47     48 .. 63
///     set of cells        0 .. 15      0 .. 15     16 .. 31     16 .. 31
///     ciphertexts         0 and 1      2 and 3      0 and 1      2 and 3
///
/// The product works in place: output p overwrites the level 0 digits of polynomial p. That needs
/// no barrier, since an item reads all its digits first, and no other item touches them.
///
/// A thread goes through an item's rows in slices of kSliceRows rows. The order in which the thread
/// uses the key's cells is fixed when compiling, so it can load each cell kPrefetchDepth uses
/// early, into a ring of registers. This prefetching runs on from one slice or item into the next;
/// see take_key().
template <class L>
class Product {
 public:
  using Arithmetic = ArithmeticOf<L>;

  /// Starts the loads of the first key cells of this thread's first item, which arrive while the
  /// thread waits for the spectra. `first_ggsw` is the index in the key of the step's first GGSW.
  FHEGPU_DEVICE Product(const Arithmetic& arithmetic, size_t first_ggsw, const Shared<L>& shared)
      : arithmetic_(arithmetic),
        key_(arithmetic.ggsw(first_ggsw) + ColumnThread<L>::rank() * L::kBlockCells) {
    if (!has_item(0)) return;
    const Cell* const first = key_ + Item::of(0).key_position;
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPrefetchDepth; ++i) prefetched_[i] = load_streaming(first + key_offset(i));
    if constexpr (kHoldsTwiddles) {
      FHEGPU_UNROLL
      for (u32 i = 0; i < kRadix / 2; ++i) {
        held_twiddles_[i] =
            shared.twiddles[0][P::kFirstTwiddle + i * P::kNodes + Item::of(0).cell / kRadix];
      }
    }
  }

  /// Multiplies all of this thread's items. A barrier must come before and after.
  FHEGPU_DEVICE void run(Shared<L>& shared, u32 modulus, u32 step) {
#pragma unroll kUnrolledItems
    for (u32 first = 0; first < kItems; first += kThreads) {
      if (has_item(first)) multiply_item(shared, modulus, step, first);
    }
  }

 private:
  /// This class also does the transform's last stages, and P describes them as one more pass. What
  /// P calls an item, this class calls a set of cells, and it makes kItemsPerCell of its own items
  /// from each. P::kItems is thus the number of sets of cells in the block's share of a spectrum.
  using P = PassLayout<L, L::kMiddlePasses>;
  using Cell = typename Arithmetic::Cell;
  using Sum = typename Arithmetic::Sum;

  /// The threads that multiply: the product warps if the block has any, and otherwise all.
  static constexpr u32 kThreads = L::kProductThreads;
  /// The k + 1 polynomials of the resulting GLWE. Each row of a GGSW has one for each of them.
  static constexpr u32 kOutputs = L::kGlweSize;
  /// The neighbouring cells of an item, which are one node of the transform's tree.
  static constexpr u32 kRadix = P::kRadix;
  static constexpr u32 kItemCiphertexts = L::kConfig.thread_ciphertexts;
  /// The items that have the same cells, each for other ciphertexts.
  static constexpr u32 kItemsPerCell = L::kCiphertexts / kItemCiphertexts;
  /// The number of consecutive items that have the same ciphertexts and different cells. A warp's
  /// 32 lanes are divided among the kItemsPerCell groups of ciphertexts, but each group gets at
  /// least eight lanes, since eight cells of the key fill a 128-byte line.
  static constexpr u32 kCellLanes =
      std::min(P::kItems, std::max(8U, kWarpSize / std::bit_ceil(kItemsPerCell)));
  /// The items of the whole block.
  static constexpr u32 kItems = P::kItems * kItemsPerCell;
  static constexpr u32 kSliceRows = L::kConfig.rows_per_slice();
  static constexpr u32 kSlices = L::kRows / kSliceRows;
  /// The key cells that a slice loads. It uses them in the order [term][row][cell][output].
  static constexpr u32 kSliceLoads = L::kConfig.slice_loads();
  static constexpr u32 kPrefetchDepth = L::kConfig.key_prefetch_depth;
  static_assert(L::kCiphertexts % kItemCiphertexts == 0 && L::kRows % kSliceRows == 0);
  static_assert(kPrefetchDepth <= kSliceLoads);
  static_assert(L::kTerms == 1 || kRadix == 1, "keybundles leave no registers for butterflies");

  // The loops over items and slices are unrolled fully, unless the product forms keybundles. Those
  // take so many instructions that unrolling them would overflow the instruction cache.
  static constexpr int kUnrolledItems = L::kTerms == 1 ? ceil_div(kItems, kThreads) : 1;
  static constexpr int kUnrolledSlices = L::kTerms == 1 ? kSlices : 1;

  /// Whether the constructor copies the item's twiddles to registers. It does if each thread of the
  /// product warps has at most one item, since those threads are then only waiting for the spectra.
  static constexpr bool kHoldsTwiddles =
      L::kHasProductWarps && L::kIsFft && kRadix > 1 && kItems <= kThreads;

  /// An item's running sums over the rows, as [ciphertext][output][cell].
  using Sums = Sum[kItemCiphertexts][kOutputs][kRadix];

  /// The kSliceRows rows of an item that a thread is working on, and where its prefetching goes on
  /// once it has asked for all of their key cells.
  struct RowSlice {
    u32 first_row;
    const Cell* key;       ///< The slice's first key cell.
    const Cell* next_key;  ///< The first key cell of the next slice, or of the next item.
    bool has_next;         ///< Whether to load from there.
  };

  /// Returns this thread's index among the kThreads that multiply.
  FHEGPU_DEVICE static u32 thread() { return ColumnThread<L>::in_block() - L::kFirstProductThread; }

  /// Returns whether item `first + thread()` exists, where `first` is a multiple of kThreads.
  /// Written this way, the test is a constant for a constant `first`, unless only some threads have
  /// an item.
  FHEGPU_DEVICE static bool has_item(u32 first) {
    return first + kThreads <= kItems ||
           (kItems % kThreads != 0 && first < kItems && first + thread() < kItems);
  }

  /// Returns the first of an item's cells, within the block's share of a spectrum.
  FHEGPU_DEVICE static u32 first_cell(u32 item) {
    return P::first_cell(item / (kCellLanes * kItemsPerCell) * kCellLanes + item % kCellLanes);
  }
  /// Returns where a cell lies in a spectrum of the key.
  FHEGPU_DEVICE static constexpr u32 key_position(u32 cell) {
    return L::kTransposedKey ? transposed(cell) : cell;
  }

  /// Where the data of one item lies.
  struct Item {
    u32 first_ciphertext;  ///< The first of its ciphertexts, within the block.
    u32 cell;              ///< The first of its cells, within the block's share of a spectrum.
    u32 place;             ///< That cell's offset in a padded spectrum in shared memory.
    u32 key_position;      ///< That cell's offset in the block's share of a spectrum of the key.

    /// Returns item `first + thread()`, where `first` is a multiple of kThreads.
    FHEGPU_DEVICE static Item of(u32 first) {
      // If kThreads and kItemsPerCell are powers of two, `first` and thread() share no bit. For
      // two such numbers, first_cell(), place() and key_position() all give f(a + b) =
      // f(a) + f(b). If the threads also cover all ciphertexts at once, a thread keeps the same
      // ones. Each offset is then the thread's `own` part, the same for all its items, plus a
      // `common` part, which is a constant wherever the loop in run() is unrolled.
      constexpr bool kOffsetIsConstant = std::has_single_bit(kThreads) &&
                                         std::has_single_bit(kItemsPerCell) &&
                                         kThreads >= kCellLanes * kItemsPerCell;
      const u32 item = kOffsetIsConstant ? thread() : first + thread();
      const u32 own = first_cell(item);
      const u32 common = kOffsetIsConstant ? first_cell(first) : 0;
      return {.first_ciphertext = item / kCellLanes % kItemsPerCell * kItemCiphertexts,
              .cell = own + common,
              .place = L::place(own) + L::place(common),
              .key_position = Product::key_position(own) + Product::key_position(common)};
    }
  };

  /// Returns the distance in cells from a slice's first key cell to its load number `load`. For one
  /// modulus, a step's key lies as [term][output][row][position].
  FHEGPU_DEVICE static constexpr u32 key_offset(u32 load) {
    const u32 output = load % kOutputs;
    const u32 cell = load / kOutputs % kRadix;
    const u32 row = load / (kOutputs * kRadix) % kSliceRows;
    const u32 term = load / (kOutputs * kRadix * kSliceRows);
    return term * Arithmetic::kGgswPitch + (output * L::kRows + row) * L::kCells +
           key_position(cell);
  }

  /// Returns the slice's key cell number `load`, and reuses its place in the ring for the load that
  /// comes kPrefetchDepth later. If the slice has no such load, the place gets the one that the
  /// next slice expects there. Callers must take the cells in order, in unrolled loops: only
  /// constant indices keep the ring in registers.
  FHEGPU_DEVICE Cell take_key(const RowSlice& slice, u32 load) {
    Cell& pending = prefetched_[load % kPrefetchDepth];
    const Cell value = pending;
    const u32 later = load + kPrefetchDepth;
    if (later < kSliceLoads) {
      pending = load_streaming(slice.key + key_offset(later));
    } else if (slice.has_next) {
      pending = load_streaming(slice.next_key + key_offset(load % kPrefetchDepth));
    }
    return value;
  }

  /// Returns the distance in cells from ciphertext 0's first spectrum to a ciphertext's digits for
  /// one row. A row is level * (k + 1) + polynomial, while shared memory is [polynomial][level].
  /// Output p goes where row p was.
  FHEGPU_DEVICE static constexpr u32 spectrum_offset(u32 ciphertext, u32 row) {
    return (ciphertext * L::kGlweSize + row % L::kGlweSize) * L::kPolynomialPitch +
           row / L::kGlweSize * L::kLevelPitch;
  }

  /// Computes item `first_item + thread()`. It finishes the forward transform of the digits, sums
  /// their products with the key over all rows, does the first stages of the inverse transform, and
  /// stores the outputs.
  FHEGPU_DEVICE void multiply_item(Shared<L>& shared, u32 modulus, u32 step, u32 first_item) {
    const Item item = Item::of(first_item);
    const u32 cell = item.cell;
    Cell* const spectra =
        shared.spectra_of(modulus) + spectrum_offset(item.first_ciphertext, 0) + item.place;
    // split() does forward stages and merge() inverse ones. Both take a table of twiddles and a
    // node's index in it. `held_twiddles_` serves as a table that has only this item's node.
    constexpr u32 kNodes = kHoldsTwiddles ? 1 : P::kNodes;
    const auto* const twiddles =
        kHoldsTwiddles ? held_twiddles_ : shared.twiddles[modulus] + P::kFirstTwiddle;
    const u32 node = kHoldsTwiddles ? 0 : cell / kRadix;
    // An NTT's last two stages lie within a cell of four residues. An FFT has nothing to do here.
    const auto cell_stages = [&](u32 i) { return arithmetic_.within(cell + i); };

    // This loads one ciphertext's digits for one row at the item's cells, and finishes their
    // transform.
    const auto load_digits = [&](Cell(&digits)[kRadix], u32 ciphertext, u32 row) {
      FHEGPU_UNROLL
      for (u32 i = 0; i < kRadix; ++i) {
        digits[i] = spectra[spectrum_offset(ciphertext, row) + L::place(i)];
      }
      arithmetic_.template split<kNodes>(digits, twiddles, node);  // The last forward stages.
      FHEGPU_UNROLL
      for (u32 i = 0; i < kRadix; ++i) cell_stages(i).split(digits[i]);
    };

    Sums sums = {};
    const Cell* const key = key_ + item.key_position;
#pragma unroll kUnrolledSlices
    for (u32 first_row = 0; first_row < L::kRows; first_row += kSliceRows) {
      const bool is_last = first_row + kSliceRows == L::kRows;
      const bool has_next = !is_last || has_item(first_item + kThreads);
      const Cell* const next_key = is_last ? key_ + Item::of(first_item + kThreads).key_position
                                           : key + (first_row + kSliceRows) * L::kCells;
      // Where these loops are not unrolled, a test before the loads would become a branch, to which
      // the compiler would move them all. So the last slice loads a few cells that nothing uses.
      // All threads load the same ones, which costs next to nothing.
      const RowSlice slice{.first_row = first_row,
                           .key = key + first_row * L::kCells,
                           .next_key = has_next ? next_key : key_,
                           .has_next = has_next || L::kTerms > 1};
      if constexpr (L::kTerms == 1) {
        add_key_products(sums, slice, load_digits);
      } else {
        add_bundle_products(sums, slice, load_digits, shared.roots,
                            ColumnThread<L>::rank() * L::kBlockCells + cell,
                            shared.degrees[step % 2] + item.first_ciphertext);
      }
    }

    FHEGPU_UNROLL
    for (u32 c = 0; c < kItemCiphertexts; ++c) {
      FHEGPU_UNROLL
      for (u32 output = 0; output < kOutputs; ++output) {
        Cell x[kRadix];
        FHEGPU_UNROLL
        for (u32 i = 0; i < kRadix; ++i) {
          x[i] = arithmetic_.cell_of(sums[c][output][i]);
          cell_stages(i).merge(x[i]);
        }
        arithmetic_.template merge<kNodes>(x, twiddles, node);
        FHEGPU_UNROLL
        for (u32 i = 0; i < kRadix; ++i) spectra[spectrum_offset(c, output) + L::place(i)] = x[i];
      }
    }
  }

  /// Adds digits * GGSW to `sums` for the rows of one slice, where the GGSW is read as it is
  /// stored. Each key cell serves all of the item's ciphertexts. A stored keybundle belongs to one
  /// ciphertext, so an instance that reads those has only one in a block (kernel.cuh asserts that).
  /// load_digits(digits, ciphertext, row) is the lambda in multiply_item().
  template <class LoadDigits>
  FHEGPU_DEVICE void add_key_products(Sums& sums, const RowSlice& slice, LoadDigits load_digits) {
    FHEGPU_UNROLL
    for (u32 row = 0; row < kSliceRows; ++row) {
      Cell digits[kItemCiphertexts][kRadix];
      FHEGPU_UNROLL
      for (u32 c = 0; c < kItemCiphertexts; ++c) load_digits(digits[c], c, slice.first_row + row);
      FHEGPU_UNROLL
      for (u32 i = 0; i < kRadix * kOutputs; ++i) {
        const Cell key = take_key(slice, row * kRadix * kOutputs + i);
        FHEGPU_UNROLL
        for (u32 c = 0; c < kItemCiphertexts; ++c) {
          Sum& sum = sums[c][i % kOutputs][i / kOutputs];
          sum = Arithmetic::add_product(sum, digits[c][i / kOutputs], key);
        }
      }
    }
  }

  /// Adds digits * keybundle to `sums` for the rows of one slice. It first sums each ciphertext's
  /// keybundle at this cell, term by term, so that a monomial is looked up once for all of the
  /// slice's rows and outputs. `cell` counts within the whole spectrum. `degrees` is the step's
  /// [term][ciphertext] array from the item's first ciphertext on, and `load_digits` is as for
  /// add_key_products().
  template <class LoadDigits>
  FHEGPU_DEVICE void add_bundle_products(Sums& sums, const RowSlice& slice, LoadDigits load_digits,
                                         const typename Arithmetic::Roots& roots, u32 cell,
                                         const u32* degrees) {
    // An entry is one element of the keybundle's matrix, and the slice's entries are [row][output].
    constexpr u32 kEntries = kSliceRows * kOutputs;
    Sum bundles[kItemCiphertexts][kEntries];
    // The first term's degree is zero, so its monomial is 1.
    FHEGPU_UNROLL
    for (u32 entry = 0; entry < kEntries; ++entry) {
      const Sum first = Arithmetic::sum_of(take_key(slice, entry));
      FHEGPU_UNROLL
      for (u32 c = 0; c < kItemCiphertexts; ++c) bundles[c][entry] = first;
    }
    FHEGPU_UNROLL
    for (u32 term = 1; term < L::kTerms; ++term) {
      Cell monomials[kItemCiphertexts];
      FHEGPU_UNROLL
      for (u32 c = 0; c < kItemCiphertexts; ++c) {
        monomials[c] = Arithmetic::monomial(roots, cell, degrees[term * L::kCiphertexts + c]);
      }
      FHEGPU_UNROLL
      for (u32 entry = 0; entry < kEntries; ++entry) {
        const Cell key = take_key(slice, term * kEntries + entry);
        FHEGPU_UNROLL
        for (u32 c = 0; c < kItemCiphertexts; ++c) {
          // The order of the factors decides an FFT's rounding, and a reproducible instance needs
          // that of Monomials::bundle(). That order is also the faster one for an NTT, while the
          // other makes an FFT up to 7% faster.
          bundles[c][entry] = L::kReproducible || !L::kIsFft
                                  ? Arithmetic::add_product(bundles[c][entry], key, monomials[c])
                                  : Arithmetic::add_product(bundles[c][entry], monomials[c], key);
        }
      }
    }
    FHEGPU_UNROLL
    for (u32 c = 0; c < kItemCiphertexts; ++c) {
      FHEGPU_UNROLL
      for (u32 row = 0; row < kSliceRows; ++row) {
        Cell digits[1];
        load_digits(digits, c, slice.first_row + row);
        FHEGPU_UNROLL
        for (u32 output = 0; output < kOutputs; ++output) {
          Sum& sum = sums[c][output][0];
          sum = Arithmetic::add_product(sum, digits[0],
                                        arithmetic_.cell_of(bundles[c][row * kOutputs + output]));
        }
      }
    }
  }

  const Arithmetic& arithmetic_;
  const Cell* key_;  ///< This block's share of the first spectrum of the step's first GGSW.
  Cell prefetched_[kPrefetchDepth] = {};  ///< The ring of key cells that are on their way.
  typename Arithmetic::StoredTwiddle held_twiddles_[(kRadix + 1) / 2] = {};
};

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
