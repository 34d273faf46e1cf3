#pragma once

#include "kernels/core/warp.cuh"
#include "kernels/ptx/sync.cuh"

namespace fhegpu::kernels::fixed {

/// Which column of which polynomial this thread has.
template <class L>
struct ColumnThread {
  static_assert(L::kPolynomialThreads <= kWarpSize || L::kPolynomials < 16,
                "each polynomial of several warps takes a named barrier");

  /// The compiler would compute every address before the first step. Keybundles leave no registers
  /// for that.
  FHEGPU_DEVICE static u32 in_block() {
    return L::kTerms > 1 ? ptx::opaque_here(threadIdx.x) : threadIdx.x;
  }

  /// Threads that only fill a warp, or that help with the product, have none. Product warps never
  /// ask.
  FHEGPU_DEVICE static bool has_column() {
    return L::kColumnThreads == L::kTransformThreads || threadIdx.x < L::kColumnThreads;
  }

  /// Among the polynomials of all the block's ciphertexts.
  FHEGPU_DEVICE static u32 polynomial() { return in_block() / L::kPolynomialThreads; }
  /// Among the polynomial's threads in this block.
  FHEGPU_DEVICE static u32 index() { return in_block() % L::kPolynomialThreads; }
  /// Of this block in its cluster.
  FHEGPU_DEVICE static u32 rank() { return blockIdx.x % L::kBlocks; }
  FHEGPU_DEVICE static u32 column() { return rank() * L::kPolynomialThreads + index(); }
  /// The coefficient that is word `r` of the column.
  FHEGPU_DEVICE static u32 coefficient(int r) { return column() + r * L::kColumns; }

  /// A barrier among the polynomial's threads in this block. Threads without a column call it too.
  FHEGPU_DEVICE static void sync() {
    if constexpr (L::kPolynomialThreads <= kWarpSize) {
      __syncwarp();
    } else if (has_column()) {
      ptx::sync_threads<L::kPolynomialThreads>(1 + polynomial());
    }
  }
};

}  // namespace fhegpu::kernels::fixed
