#pragma once

#include "kernels/bootstrap/fixed_shape/column_thread.cuh"
#include "kernels/bootstrap/fixed_shape/config.hpp"

namespace fhegpu::kernels::fixed {

/// How columns reach other threads when one block has whole ciphertexts. ClusterExchange has the
/// same members. Threads without a column call the functions that wait too.
template <class L, class Cell>
class BlockExchange {
 public:
  using Thread = ColumnThread<L>;
  using Word = typename L::Word;

  static constexpr bool kOwnWindows = L::kConfig.has_own_windows();
  static constexpr u32 kWindowWords = L::kConfig.window_words();

  struct Storage {
    Word windows[kOwnWindows ? L::kPolynomials * kWindowWords : 1];
  };

  /// `spectra` are those of this thread's polynomial.
  FHEGPU_DEVICE BlockExchange(Storage& storage, Cell* spectra)
      : window_(kOwnWindows ? storage.windows + Thread::polynomial() * kWindowWords
                            : reinterpret_cast<Word*>(spectra)) {}

  /// Waits for all that the block has written to shared memory before its first step.
  FHEGPU_DEVICE static void start(Storage& /*storage*/) { __syncthreads(); }
  FHEGPU_DEVICE static void finish() {}

  /// Calls take(r, word) for each word of this column of the polynomial times X^degree.
  template <class Take>
  FHEGPU_DEVICE void rotate(const Word (&words)[L::kColumnWords], u32 degree, u32 /*step*/,
                            Take take) const {
    static_assert(L::kColumnWords % kWindowRuns == 0);
    constexpr int kRunWords = L::kColumnWords / kWindowRuns;
    if (!kOwnWindows) Thread::sync();
    if (Thread::has_column()) {
      FHEGPU_UNROLL
      for (int r = 0; r < L::kColumnWords + kRunWords; ++r) {
        window_[Thread::coefficient(r)] = r < L::kColumnWords ? words[r] : -words[r % kRunWords];
      }
    }
    Thread::sync();
    if (Thread::has_column()) {
      FHEGPU_UNROLL
      for (int first = 0; first < L::kColumnWords; first += kRunWords) {
        const u32 source = Thread::column() - degree + first * L::kColumns;
        const Word* const run = window_ + source % L::kSize;
        // The compiler would turn each product into a negation and a choice, which take longer.
        const Word sign = ptx::opaque((source & L::kSize) != 0 ? ~Word{0} : Word{1});
        FHEGPU_UNROLL
        for (int r = 0; r < kRunWords; ++r) take(first + r, sign * run[r * L::kColumns]);
      }
    }
    if (!kOwnWindows) Thread::sync();
  }

  template <class Point>
  FHEGPU_DEVICE static void store_column(const Point (&x)[L::kColumnRadix], Cell* spectrum) {
    FHEGPU_UNROLL
    for (int node = 0; node < L::kColumnRadix; ++node) point<Point>(spectrum, node) = x[node];
  }

  /// Waits until every level's columns are stored.
  FHEGPU_DEVICE static void await_columns(u32 /*step*/) { Thread::sync(); }

  /// Waits until the middle passes have merged the product.
  FHEGPU_DEVICE static void await_product() { Thread::sync(); }
  /// What a product warp does in its place.
  FHEGPU_DEVICE static void join_product_barrier() {}

  template <class Point>
  FHEGPU_DEVICE static void load_column(Point (&x)[L::kColumnRadix], Cell* spectrum) {
    FHEGPU_UNROLL
    for (int node = 0; node < L::kColumnRadix; ++node) x[node] = point<Point>(spectrum, node);
  }

 private:
  template <class Point>
  FHEGPU_DEVICE static Point& point(Cell* spectrum, int node) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a point may be a whole cell.
    constexpr u32 kCellPoints = sizeof(Cell) / sizeof(Point);
    Point* const first =
        reinterpret_cast<Point*>(spectrum + L::place(Thread::index() / kCellPoints)) +
        Thread::index() % kCellPoints;
    return first[L::place(node * L::kColumns / kCellPoints) * kCellPoints];
  }

  Word* window_;
};

}  // namespace fhegpu::kernels::fixed
