#pragma once

// An FFT of any size as passes over memory. A pass is a set of independent items, each one split()
// or merge() in registers, so a loop, a block or a grid can run it.

#include "kernels/math/fourier_tables.hpp"

namespace fhegpu::kernels {

enum class Direction : u8 { kForward, kInverse };

/// An array whose element i lies at Order::place(i). The map is linear over XOR.
template <class T, class Order>
struct OrderedArray {
  T* base;

  FHEGPU_HOST_DEVICE T& operator[](u32 index) const { return base[Order::place(index)]; }

  /// Element first + offset, where the two have no bit in common. A loop over offsets then places
  /// `first` once.
  [[nodiscard]] FHEGPU_HOST_DEVICE T& at(u32 first, u32 offset) const {
    return base[Order::join(Order::place(first), Order::place(offset))];
  }
};

struct LinearOrder {
  FHEGPU_HOST_DEVICE static constexpr u32 place(u32 index) { return index; }
  FHEGPU_HOST_DEVICE static constexpr u32 join(u32 a, u32 b) { return a + b; }
};

/// Eight 16-byte elements at any power-of-two stride up to 64 fall in different shared banks.
struct SwizzledOrder {
  FHEGPU_HOST_DEVICE static constexpr u32 place(u32 index) {
    return index ^ ((index >> 3 ^ index >> 6) & 7);
  }
  FHEGPU_HOST_DEVICE static constexpr u32 join(u32 a, u32 b) { return a ^ b; }
};

/// The first pass has radix 16 at every size; bootstraps fuse it with the decomposition.
inline constexpr int kTopBits = 4;
inline constexpr int kTopRadix = 1 << kTopBits;

/// One pass: it splits nodes of 2^log_span values into 2^bits parts.
struct FftPass {
  int log_span;
  int bits;

  /// The pass that starts on nodes of 2^log_span values, when the fewest passes of radix at most 16
  /// share the remaining stages evenly.
  FHEGPU_HOST_DEVICE static constexpr FftPass splitting(int log_span) {
    return {log_span, log_span / ((log_span + kTopBits - 1) / kTopBits)};
  }

  /// Of the passes that start from 2^log_top values, the one that leaves nodes of 2^log_part.
  FHEGPU_HOST_DEVICE static constexpr FftPass leaving(int log_part, int log_top) {
    FftPass pass = splitting(log_top);
    while (pass.log_part() > log_part) pass = splitting(pass.log_part());
    return pass;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int log_part() const { return log_span - bits; }
};

/// An array of many polynomials' remainders at one node of the tree, one after another.
struct Remainders {
  u32 node;
  int log_size;
};

template <Direction Way, int Bits, class Array>
FHEGPU_HOST_DEVICE void run_pass_item(const Array& values, Remainders remainders, int log_span,
                                      const FourierTables& tables, u32 item) {
  constexpr int kRadix = 1 << Bits;
  const int log_stride = log_span - Bits;
  const int depth = remainders.log_size - log_span;
  const u32 span = item >> log_stride;
  const u32 first = (span << log_span) + low_bits(item, log_stride);
  const SubtreeTwiddles twiddles =
      tables.twiddles((remainders.node << depth) + low_bits(span, depth));

  Complex x[kRadix];
  FHEGPU_UNROLL
  for (u32 i = 0; i < kRadix; ++i) x[i] = values.at(first, i << log_stride);
  if constexpr (Way == Direction::kForward) {
    split(x, twiddles);
  } else {
    merge(x, twiddles);
  }
  FHEGPU_UNROLL
  for (u32 i = 0; i < kRadix; ++i) values.at(first, i << log_stride) = x[i];
}

/// Runs one worker's share of a pass over `size` values.
template <Direction Way, class Array>
FHEGPU_HOST_DEVICE void run_pass(const Array& values, u32 size, Remainders remainders, FftPass pass,
                                 const FourierTables& tables, Share share) {
  for (u32 item = share.first; item < size >> pass.bits; item += share.stride) {
    if (pass.bits == 4) {
      run_pass_item<Way, 4>(values, remainders, pass.log_span, tables, item);
    } else if (pass.bits == 3) {
      run_pass_item<Way, 3>(values, remainders, pass.log_span, tables, item);
    } else {
      run_pass_item<Way, 2>(values, remainders, pass.log_span, tables, item);
    }
  }
}

/// Calls `run` for each pass between nodes of 2^log_top and of 2^log_bottom values, in order.
template <Direction Way, class Run>
constexpr void for_each_pass(int log_top, int log_bottom, Run run) {
  if constexpr (Way == Direction::kForward) {
    for (int log = log_top; log > log_bottom; log = FftPass::splitting(log).log_part()) {
      run(FftPass::splitting(log));
    }
  } else {
    for (int log = log_bottom; log < log_top; log = FftPass::leaving(log, log_top).log_span) {
      run(FftPass::leaving(log, log_top));
    }
  }
}

}  // namespace fhegpu::kernels
