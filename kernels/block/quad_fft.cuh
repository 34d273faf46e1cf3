#pragma once

#include "kernels/math/fourier_tables.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/types/tuned_shape.hpp"

namespace fhegpu::kernels {

/// 128 threads transform one polynomial at N = 2048 as fast as they can: 4 x 8 x 4 x 8, where the
/// tensor cores split by 4 across neighbouring lanes and each thread splits by 8. All twiddles stay
/// in registers, and the values pass through shared memory once.
///
/// Among coefficients x[r] is cell(r). Among slots it is slot 8 * thread() + r.
class QuadFft {
 public:
  static constexpr int kRadix = 8;
  static constexpr u32 kThreads = tuned::kSlots / kRadix;
  static constexpr u32 kPitch = 39;
  using Values = Complex[kRadix];

  /// 32 nodes of 32 values, padded so that no access has bank conflicts.
  struct Sheet {
    Complex values[32 * kPitch + 8];

    FHEGPU_DEVICE Complex* at(u32 node, u32 index) {
      return values + kPitch * node + 2 * (node / 8) + index + 2 * (index / 8);
    }
  };

  /// The threads synchronise on named barrier `barrier`.
  FHEGPU_DEVICE QuadFft(Sheet& sheet, const FourierTables& tables, u32 barrier)
      : column_(sheet.at(kRadix * quad(), thread() / 4)),
        row_(sheet.at(thread() / 4, kRadix * quad())),
        barrier_(barrier) {
    FHEGPU_UNROLL
    for (int i = 0; i < kRadix / 2; ++i) {
      upper_[i] = tables.twiddles(4 + quad())[i];
      lower_[i] = tables.twiddles(kThreads + thread())[i];
    }
    // A node's four children are a DFT of its quarters, once those are twisted by its first child.
    twist_ = tables.root(tables.exponent(thread() - quad(), 7) * quad());
    const auto child = [&](u32 node, u32 quarter) {
      return tables.root(tables.exponent(node, 2) * quarter);
    };
    const auto dft = [&](u32 node, u32 quarter) {
      return tables.root(tuned::kSlots * reverse_bits(node, 2) * quarter);
    };
    const auto inverted = [](auto entry) {
      return [entry](u32 quarter, u32 node) { return conjugate(entry(node, quarter)); };
    };
    const u32 lane = thread() % kWarpSize;
    split_root_ = ptx::QuadMatrix::of(lane, child);
    merge_root_ = ptx::QuadMatrix::of(lane, inverted(child));
    dft_ = ptx::QuadMatrix::of(lane, dft);
    inverse_dft_ = ptx::QuadMatrix::of(lane, inverted(dft));
  }

  FHEGPU_DEVICE static u32 thread() { return threadIdx.x % kThreads; }
  FHEGPU_DEVICE static u32 cell(int r) { return thread() / 4 + 32 * (kRadix * quad() + r); }

  FHEGPU_DEVICE void sync() const { ptx::sync_threads<kThreads>(barrier_); }

  /// Two calls in a row need a sync() between them.
  FHEGPU_DEVICE void forward(Values& x) const {
    mix(x, split_root_);
    split(x, upper_);
    FHEGPU_UNROLL
    for (int r = 0; r < kRadix; ++r) column_[r * kPitch] = x[r];
    sync();
    FHEGPU_UNROLL
    for (int r = 0; r < kRadix; ++r) x[r] = row_[r] * twist_;
    mix(x, dft_);
    split(x, lower_);
  }

  /// Calls `after_exchange` once the transform is done with shared memory: global loads started
  /// there delay nothing.
  template <class AfterExchange>
  FHEGPU_DEVICE void inverse(Values& x, AfterExchange after_exchange) const {
    merge(x, lower_);
    mix(x, inverse_dft_);
    FHEGPU_UNROLL
    for (int r = 0; r < kRadix; ++r) row_[r] = x[r] * conjugate(twist_);
    sync();
    FHEGPU_UNROLL
    for (int r = 0; r < kRadix; ++r) x[r] = column_[r * kPitch];
    after_exchange();
    merge(x, upper_);
    mix(x, merge_root_);
  }

 private:
  FHEGPU_DEVICE static u32 quad() { return threadIdx.x % 4; }

  FHEGPU_DEVICE static void mix(Values& x, ptx::QuadMatrix matrix) {
    FHEGPU_UNROLL
    for (int r = 0; r < kRadix; r += 2) ptx::multiply_across_quad(x[r], x[r + 1], matrix);
  }

  Complex* column_;
  Complex* row_;
  u32 barrier_;
  Twiddle upper_[kRadix / 2];
  Twiddle lower_[kRadix / 2];
  Complex twist_;
  ptx::QuadMatrix split_root_;
  ptx::QuadMatrix merge_root_;
  ptx::QuadMatrix dft_;
  ptx::QuadMatrix inverse_dft_;
};

}  // namespace fhegpu::kernels
