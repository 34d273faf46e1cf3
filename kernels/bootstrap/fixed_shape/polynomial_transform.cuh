#pragma once

// The transforms of the fixed-shape kernel (kernel.cuh): from a column of digits in registers to
// spectra in shared memory, and from a product back to the column. config.hpp draws the passes. In
// each template, L is the instance's Layout.

#include "kernels/bootstrap/fixed_shape/layout.cuh"
#include "kernels/fft/butterflies.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// Stops the compiler from scheduling instructions across this point of a classic step, in a block
/// without product warps. If the compiler schedules a whole step at once, it hoists so many
/// constants out of the loop over steps that the accumulator spills from its registers.
template <class L>
FHEGPU_DEVICE void end_part() {
  if constexpr (!L::kHasProductWarps && !L::kMultiBit) ptx::scheduling_fence();
}

/// Copies the twiddles of this block's nodes to shared memory, for pass `Index` and all later ones,
/// including the last stages, which the class Product (product.cuh) does. `Arithmetic` is
/// ArithmeticOf<L>. The whole block calls this, and a barrier must follow.
template <class L, int Index = 0, class Arithmetic>
FHEGPU_DEVICE void load_twiddles(const Arithmetic& arithmetic,
                                 typename Arithmetic::StoredTwiddle* twiddles) {
  using P = PassLayout<L, Index>;
  if constexpr (P::kRadix > 1) {
    // The tree's root is node 1, so a depth with m nodes starts at node m. Here m is L::kBlocks *
    // P::kNodes, and each block of a cluster has P::kNodes consecutive ones.
    const u32 first_node = (L::kBlocks + ColumnThread<L>::rank()) * P::kNodes;
    for (u32 i = threadIdx.x; i < P::kTwiddlesPerNode * P::kNodes; i += L::kThreads) {
      twiddles[P::kFirstTwiddle + i] =
          arithmetic.subtree_twiddle(first_node + i % P::kNodes, i / P::kNodes);
    }
  }
  if constexpr (Index < L::kMiddlePasses) load_twiddles<L, Index + 1>(arithmetic, twiddles);
}

/// One thread's part in the column pass and the middle passes of its polynomial, in both
/// directions. The middle passes work in place, and between them the polynomial's threads wait only
/// for each other. Threads without a column call these functions too, for the barriers, but the
/// threads of product warps must not call them.
template <class L>
class PolynomialTransform {
 public:
  using Arithmetic = ArithmeticOf<L>;
  using Exchange = ExchangeOf<L>;

  /// The twiddles must already be in shared memory.
  FHEGPU_DEVICE explicit PolynomialTransform(Shared<L>& shared)
      : shared_(shared), exchange_(shared.exchange, spectra(0)) {
    if constexpr (kHoldsTwiddles) hold_twiddles<0>();
  }

  [[nodiscard]] FHEGPU_DEVICE const Exchange& exchange() const { return exchange_; }

  /// Transforms the polynomial's digits at every level into shared memory, all but the last stages,
  /// which Product does. digit(r, level) returns one digit of word r of this thread's column. Only
  /// a cluster uses `step`, to know which phase of its barrier to wait for.
  template <class Digit>
  FHEGPU_DEVICE void forward(const Arithmetic& arithmetic, u32 modulus, u32 step,
                             Digit digit) const {
    if (Thread::has_column()) {
#pragma unroll kUnrolledLevels
      for (int level = 0; level < kLevels; ++level) {
        Point x[L::kColumnRadix];
        arithmetic.split_column(x, [&](int r) { return digit(r, level); });
        exchange_.store_column(x, spectra(modulus) + level * L::kLevelPitch);
      }
    }
    end_part<L>();
    exchange_.await_columns(step);
    split_from<0>(arithmetic, modulus);
  }

  /// Transforms back the spectrum that Product has left for this thread's polynomial, and adds this
  /// thread's column of the result to `words`. A thread with a column calls when_loaded() after its
  /// last access to shared memory. The kernel uses that moment to let the product warps start the
  /// next step's loads of the key; see kDelaysKey in kernel.cuh.
  template <class WhenLoaded>
  FHEGPU_DEVICE void add_inverse(const Arithmetic& arithmetic, u32 modulus,
                                 typename L::Word (&words)[L::kColumnWords],
                                 WhenLoaded when_loaded) const {
    merge_from<L::kMiddlePasses - 1>(arithmetic, modulus);
    end_part<L>();
    exchange_.await_product();
    if (!Thread::has_column()) return;
    Point x[L::kColumnRadix];
    exchange_.load_column(x, spectra(modulus));
    when_loaded();
    arithmetic.merge_column(x, words);
  }

 private:
  using Thread = ColumnThread<L>;
  using Cell = typename Arithmetic::Cell;
  using Point = typename Arithmetic::Point;
  using StoredTwiddle = typename Arithmetic::StoredTwiddle;

  static constexpr int kLevels = L::kLevels;
  /// The unroll factor of the loops over levels. An instance with product warps has few warps on a
  /// multiprocessor, so it needs one level's arithmetic to hide another's loads.
  static constexpr int kUnrolledLevels = L::kHasProductWarps ? kLevels : 1;
  /// Whether a thread keeps its twiddles of the middle passes in registers for the whole rotation.
  /// Threads that leave the product to others have registers to spare.
  static constexpr bool kHoldsTwiddles = L::kHasProductWarps && L::kIsFft;

  /// Returns the spectra of this thread's polynomial.
  [[nodiscard]] FHEGPU_DEVICE Cell* spectra(u32 modulus) const {
    return shared_.spectra_of(modulus) + Thread::polynomial() * L::kPolynomialPitch;
  }

  /// Returns the node, among the block's, of one of this thread's items in the PassLayout P. `item`
  /// counts this thread's items from 0. Among all items of the pass, the same one has the number
  /// Thread::index() + item * L::kPolynomialThreads.
  template <class P>
  FHEGPU_DEVICE static u32 node_of(u32 item) {
    return (P::first_cell(Thread::index()) >> P::kLogSpan) +
           (P::first_cell(item * L::kPolynomialThreads) >> P::kLogSpan);
  }

  /// Copies this thread's twiddles of middle pass `Index` and all later ones to registers, as
  /// [item][twiddle]. In every pass a thread has L::kColumnRadix cells, and so half as many
  /// twiddles.
  template <int Index>
  FHEGPU_DEVICE void hold_twiddles() {
    using P = PassLayout<L, Index>;
    FHEGPU_UNROLL
    for (u32 i = 0; i < L::kColumnRadix / 2; ++i) {
      held_twiddles_[Index][i] =
          shared_.twiddles[0][P::kFirstTwiddle + i % P::kTwiddlesPerNode * P::kNodes +
                              node_of<P>(i / P::kTwiddlesPerNode)];
    }
    if constexpr (Index + 1 < L::kMiddlePasses) hold_twiddles<Index + 1>();
  }

  /// Runs this thread's items of middle pass `Index` in the direction `Way`, on the first `Levels`
  /// spectra of its polynomial.
  template <fft::Direction Way, int Index, int Levels>
  FHEGPU_DEVICE void run_pass(const Arithmetic& arithmetic, u32 modulus) const {
    using P = PassLayout<L, Index>;
    static_assert(P::kItems >= L::kPolynomialThreads, "some threads would have no item");
    if (!Thread::has_column()) return;
    Cell* const own = spectra(modulus) + L::place(P::first_cell(Thread::index()));
#pragma unroll kUnrolledLevels
    for (int level = 0; level < Levels; ++level) {
      FHEGPU_UNROLL
      for (u32 item = 0; item < P::kItems / L::kPolynomialThreads; ++item) {
        Cell* const first =
            own + level * L::kLevelPitch + L::place(P::first_cell(item * L::kPolynomialThreads));
        Cell x[P::kRadix];
        FHEGPU_UNROLL
        for (u32 r = 0; r < P::kRadix; ++r) x[r] = first[L::place(r * P::kPartCells)];
        if constexpr (kHoldsTwiddles) {
          transform<Way, 1>(arithmetic, x, held_twiddles_[Index] + item * P::kTwiddlesPerNode, 0);
        } else {
          transform<Way, P::kNodes>(arithmetic, x, shared_.twiddles[modulus] + P::kFirstTwiddle,
                                    node_of<P>(item));
        }
        FHEGPU_UNROLL
        for (u32 r = 0; r < P::kRadix; ++r) first[L::place(r * P::kPartCells)] = x[r];
      }
    }
  }

  /// Splits or merges the `Radix` cells of one item, as `Way` says. `table` holds the twiddles of
  /// `Nodes` nodes.
  template <fft::Direction Way, u32 Nodes, int Radix>
  FHEGPU_DEVICE static void transform(const Arithmetic& arithmetic, Cell (&x)[Radix],
                                      const StoredTwiddle* table, u32 node) {
    if constexpr (Way == fft::Direction::kForward) {
      arithmetic.template split<Nodes>(x, table, node);
    } else {
      arithmetic.template merge<Nodes>(x, table, node);
    }
  }

  /// Runs the forward middle passes from `Index` to the last, on every level.
  template <int Index>
  FHEGPU_DEVICE void split_from(const Arithmetic& arithmetic, u32 modulus) const {
    run_pass<fft::Direction::kForward, Index, kLevels>(arithmetic, modulus);
    if constexpr (Index + 1 < L::kMiddlePasses) {
      Thread::sync();
      split_from<Index + 1>(arithmetic, modulus);
    }
  }

  /// Runs the inverse middle passes from `Index` down to 0. There is only one spectrum to
  /// transform, the product, which lies where level 0 did.
  template <int Index>
  FHEGPU_DEVICE void merge_from(const Arithmetic& arithmetic, u32 modulus) const {
    run_pass<fft::Direction::kInverse, Index, 1>(arithmetic, modulus);
    if constexpr (Index > 0) {
      Thread::sync();
      merge_from<Index - 1>(arithmetic, modulus);
    }
  }

  Shared<L>& shared_;
  Exchange exchange_;
  StoredTwiddle held_twiddles_[L::kMiddlePasses][L::kColumnRadix / 2];
};

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
