#pragma once

// An FFT of any size, as passes over an array in memory. A pass runs two to four stages of the tree
// in butterflies.hpp. It consists of independent "items", each of which loads equally spaced
// values, runs one split() or merge() on them in registers, and stores them in place. So a thread
// block or a grid can run a pass; the caller puts a barrier between two passes.
//
// Below, `Way` is the direction of the transform, `Array` is an OrderedArray of Complex, and
// `Twiddles` is as for split().

#include <array>

#include "kernels/fft/fourier_tables.hpp"

namespace fhegpu::kernels::fft {

/// A view of an array of T whose element i lies at Order::place(i). `Order` is LinearOrder or
/// PaddedOrder.
template <class T, class Order>
struct OrderedArray {
  T* base;

  FHEGPU_HOST_DEVICE T& operator[](u32 index) const { return base[Order::place(index)]; }

  /// Returns element first + offset, where the two numbers have no bit in common. Their places then
  /// add up too, and a constant offset costs no instruction.
  [[nodiscard]] FHEGPU_HOST_DEVICE T& at(u32 first, u32 offset) const {
    return (base + Order::place(first))[Order::place(offset)];
  }

  /// Returns element run * 2^log_size + index, for an index below 2^log_size.
  [[nodiscard]] FHEGPU_HOST_DEVICE T& in_run(u32 run, int log_size, u32 index) const {
    // Runs that are whole multiples of the padding's period of 64 are evenly spaced, which is
    // cheaper in a loop.
    const u32 start =
        log_size >= 6 ? run * Order::place(1U << log_size) : Order::place(run << log_size);
    return base[start + Order::place(index)];
  }
};

struct LinearOrder {
  FHEGPU_HOST_DEVICE static constexpr u32 place(u32 index) { return index; }
};

/// An order for shared memory, with a gap after every 8 elements and another after every 64. Eight
/// 16-byte elements at a stride of 1, 8 or 16 then fall in different banks.
struct PaddedOrder {
  FHEGPU_HOST_DEVICE static constexpr u32 place(u32 index) {
    return index + index / 8 + index / 64;
  }
};

/// The range of log2(N / 2), for N from 256 to 65536, and the passes that the largest N takes.
inline constexpr int kFewestLogSlots = 7;
inline constexpr int kMostLogSlots = 15;
inline constexpr int kMostPasses = 4;

/// One pass, which splits every node of 2^log_span values into 2^bits descendants, its "parts".
struct FftPass {
  int log_span;
  int bits;

  /// Returns the pass that starts on nodes of 2^log_span values, when the fewest passes of radix at
  /// most 16 share the remaining stages evenly.
  FHEGPU_HOST_DEVICE static constexpr FftPass splitting(int log_span) {
    return {log_span, log_span / ((log_span + kTopBits - 1) / kTopBits)};
  }

  /// Returns log2 of the size of a part, which is also the distance between an item's values.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int log_part() const { return log_span - bits; }
};

/// Says what an array holds: the remainders of many polynomials at one node of the tree, one after
/// another, each of 2^log_size values. At node 1 these are the whole polynomials.
struct Remainders {
  u32 node;
  int log_size;
};

/// Runs one item: splits or merges the 2^Bits values that lie 2^log_stride apart from `first` on.
template <Direction Way, int Bits, class Array, class Twiddles>
FHEGPU_HOST_DEVICE void transform_in_place(const Array& values, u32 first, int log_stride,
                                           const Twiddles& twiddles) {
  constexpr int kRadix = 1 << Bits;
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

/// Returns the index of the first value that an item of a pass takes. Neighbouring items of one
/// node take neighbouring values.
FHEGPU_HOST_DEVICE u32 first_value(FftPass pass, u32 item) {
  return (item >> pass.log_part() << pass.log_span) + low_bits(item, pass.log_part());
}

/// Runs one worker's share of the radix-16 pass at node 1, over `size` values of whole polynomials.
template <Direction Way, class Array>
FHEGPU_HOST_DEVICE void run_top_pass(const Array& values, u32 size, int log_slots,
                                     const FourierTables& tables, Share share) {
  const FftPass pass{log_slots, kTopBits};
  for (u32 item = share.first; item < size / kTopRadix; item += share.stride) {
    transform_in_place<Way, kTopBits>(values, first_value(pass, item), pass.log_part(),
                                      tables.top_twiddles());
  }
}

/// Runs one worker's share of a pass over the `size` values of an array that holds `remainders`.
template <Direction Way, class Array>
FHEGPU_HOST_DEVICE void run_pass(const Array& values, u32 size, Remainders remainders, FftPass pass,
                                 const FourierTables& tables, Share share) {
  for (u32 item = share.first; item < size >> pass.bits; item += share.stride) {
    const int depth = remainders.log_size - pass.log_span;
    const SubtreeTwiddles twiddles =
        tables.twiddles((remainders.node << depth) + low_bits(item >> pass.log_part(), depth));
    const u32 first = first_value(pass, item);
    if (pass.bits == 4) {
      transform_in_place<Way, 4>(values, first, pass.log_part(), twiddles);
    } else if (pass.bits == 3) {
      transform_in_place<Way, 3>(values, first, pass.log_part(), twiddles);
    } else {
      transform_in_place<Way, 2>(values, first, pass.log_part(), twiddles);
    }
  }
}

/// Calls run(FftPass) for each pass between nodes of 2^log_top values and single slots: from the
/// nodes down for a forward transform, and from the slots up for an inverse one.
template <class Run>
void for_each_pass(Direction way, int log_top, Run run) {
  std::array<FftPass, kMostPasses> passes{};
  int count = 0;
  for (int log = log_top; log > 0; log = passes[count++].log_part()) {
    passes[count] = FftPass::splitting(log);
  }
  for (int i = 0; i < count; ++i) run(passes[way == Direction::kForward ? i : count - 1 - i]);
}

/// Calls run(FftPass) for each pass between nodes of 2^LogTop values and single slots, in the order
/// of `Way`. Every pass is known when compiling, which turns its strides into constants.
template <Direction Way, int LogTop, class Run>
FHEGPU_HOST_DEVICE void for_each_pass(Run run) {
  if constexpr (LogTop > 0) {
    constexpr FftPass kPass = FftPass::splitting(LogTop);
    if (Way == Direction::kForward) run(kPass);
    for_each_pass<Way, kPass.log_part()>(run);
    if (Way == Direction::kInverse) run(kPass);
  }
}

}  // namespace fhegpu::kernels::fft
