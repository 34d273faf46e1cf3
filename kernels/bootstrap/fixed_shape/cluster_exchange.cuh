#pragma once

#include <type_traits>

#include "kernels/bootstrap/fixed_shape/column_thread.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/transaction_barrier.cuh"

namespace fhegpu::kernels::fixed {

/// BlockExchange across a cluster. Each block has some columns of every polynomial, and some of the
/// nodes that the column pass splits it into. It needs compute capability 9.0.
///
/// A thread sends its column with st.async, and later loads the product from the same addresses.
/// Only that thread writes them next. The cluster barrier in await_product() separates every other
/// reuse of memory.
template <class L, class Cell>
class ClusterExchange {
 public:
  using Thread = ColumnThread<L>;
  using Word = typename L::Word;

  struct Storage {
    struct NoWindows {};

    /// The rotated polynomials, as [polynomial][word of the column][thread].
    std::conditional_t<L::kMultiBit, NoWindows,
                       Word[L::kPolynomials][L::kColumnWords][L::kPolynomialThreads]>
        windows;
    ptx::TransactionBarrier rotated[L::kPolynomials];
    ptx::TransactionBarrier columns_arrived[L::kPolynomials];
  };

  FHEGPU_DEVICE ClusterExchange(Storage& storage, Cell* /*spectra*/) : storage_(storage) {}

  FHEGPU_DEVICE static void start(Storage& storage) {
    if (threadIdx.x < L::kPolynomials) {
      storage.rotated[threadIdx.x].initialize(L::kPolynomialThreads);
      storage.columns_arrived[threadIdx.x].initialize(L::kPolynomialThreads);
      ptx::publish_barriers();
    }
    __syncwarp();
    ptx::sync_cluster();
  }

  /// A block's shared memory must outlive the others' loads from it.
  FHEGPU_DEVICE static void finish() { ptx::sync_cluster_after_remote_loads(); }

  template <class Take>
  FHEGPU_DEVICE void rotate(const Word (&words)[L::kColumnWords], u32 degree, u32 step,
                            Take take) const {
    auto& window = storage_.windows[Thread::polynomial()];
    ptx::TransactionBarrier& rotated = storage_.rotated[Thread::polynomial()];
    // The whole column goes to one other thread, with its words in another order.
    const u32 rotated_column = Thread::column() + degree;
    const u32 rank = rotated_column / L::kPolynomialThreads % L::kBlocks;
    const u32 target =
        ptx::address_in_block(&window[0][rotated_column % L::kPolynomialThreads], rank);
    const u32 barrier = ptx::address_in_block(&rotated, rank);
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnWords; ++r) {
      // Words that pass X^N are negated.
      const u32 position = rotated_column / L::kColumns + r;
      ptx::send(target + position % L::kColumnWords * sizeof(window[0]),
                (position & L::kColumnWords) != 0 ? -words[r] : words[r], barrier);
    }
    rotated.arrive_expecting(sizeof(words));
    rotated.await_cluster(step);
    FHEGPU_UNROLL
    for (int r = 0; r < L::kColumnWords; ++r) take(r, window[r][Thread::index()]);
  }

  FHEGPU_DEVICE void store_column(const Cell (&x)[L::kColumnRadix], Cell* spectrum) const {
    Cell* const first = spectrum + L::place(Thread::column());
    FHEGPU_UNROLL
    for (u32 rank = 0; rank < L::kBlocks; ++rank) {
      const Cell* const nodes = x + rank * kBlockNodes;
      if (rank == Thread::rank()) {
        FHEGPU_UNROLL
        for (u32 node = 0; node < kBlockNodes; ++node) first[offset(node)] = nodes[node];
        continue;
      }
      const u32 target = ptx::address_in_block(first, rank);
      const u32 barrier = ptx::address_in_block(&columns_arrived(), rank);
      FHEGPU_UNROLL
      for (u32 node = 0; node < kBlockNodes; ++node) {
        ptx::send(target + offset(node) * sizeof(Cell), nodes[node], barrier);
      }
    }
  }

  FHEGPU_DEVICE void await_columns(u32 step) const {
    // As many bytes come from the other blocks as go to them.
    columns_arrived().arrive_expecting(L::kLevels * (L::kColumnRadix - kBlockNodes) * sizeof(Cell));
    columns_arrived().await_cluster(step);
  }

  FHEGPU_DEVICE static void await_product() { ptx::sync_cluster(); }
  FHEGPU_DEVICE static void join_product_barrier() { ptx::sync_cluster(); }

  FHEGPU_DEVICE static void load_column(Cell (&x)[L::kColumnRadix], const Cell* spectrum) {
    FHEGPU_UNROLL
    for (u32 rank = 0; rank < L::kBlocks; ++rank) {
      const Cell* const source = ptx::pointer_in_block(spectrum + L::place(Thread::column()), rank);
      FHEGPU_UNROLL
      for (u32 node = 0; node < kBlockNodes; ++node) {
        x[rank * kBlockNodes + node] = source[offset(node)];
      }
    }
  }

 private:
  static constexpr u32 kBlockNodes = L::kColumnRadix / L::kBlocks;
  static_assert(kBlockNodes > 0, "the column pass must give each block a node");
  static_assert(L::kColumnThreads == L::kTransformThreads, "every thread here has a column");

  FHEGPU_DEVICE static constexpr u32 offset(u32 node) { return L::place(node * L::kColumns); }

  [[nodiscard]] FHEGPU_DEVICE ptx::TransactionBarrier& columns_arrived() const {
    return storage_.columns_arrived[Thread::polynomial()];
  }

  Storage& storage_;
};

}  // namespace fhegpu::kernels::fixed
