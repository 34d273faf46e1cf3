#pragma once

#include <vector>

#include "kernels/fft/butterflies.hpp"

namespace fhegpu::kernels {

/// A bootstrap's first pass has radix 16 at every size, and is fused with the decomposition.
inline constexpr int kTopBits = 4;
inline constexpr int kTopRadix = 1 << kTopBits;

/// The constants of the FFT for one polynomial size N, in one array on the host or the device.
class FourierTables {
 public:
  static constexpr u32 kLargestRadix = 32;

  /// The array's contents.
  static std::vector<Complex> compute(u32 polynomial_size);

  FourierTables() = default;
  FourierTables(const Complex* array, u32 polynomial_size);

  /// log2(N / 2)
  [[nodiscard]] FHEGPU_HOST_DEVICE int log_slots() const { return log_slots_; }

  /// Those of node 1. As part of a kernel's parameters they cost neither loads nor registers.
  [[nodiscard]] FHEGPU_HOST_DEVICE const auto& top_twiddles() const { return top_; }

  /// For any node above the slots.
  [[nodiscard]] FHEGPU_HOST_DEVICE SubtreeTwiddles twiddles(u32 node) const {
    return {reinterpret_cast<const Twiddle*>(array_ + root_count() + kCoarseRoots) + node,
            node_count()};
  }

  /// exp(i pi exponent / N)
  [[nodiscard]] FHEGPU_HOST_DEVICE const Complex& root(u32 exponent) const {
    return array_[exponent & (root_count() - 1)];
  }

  /// The exponent e for which `node`, at `depth`, is a remainder modulo X^size - root(e).
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 exponent(u32 node, int depth) const {
    return (4 * reverse_bits(node, depth) + 1) << (log_slots_ - depth);
  }

  /// The value of X^degree at `slot`. It is the product of two roots because 32 neighbouring slots
  /// share the fine one, and each 8 find their coarse ones, in bit-reversed order, in one cache
  /// line.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex monomial(u32 slot, u32 degree) const {
    const int spare_bits = 32 - (log_slots_ + 2);
    const u32 turns = (exponent(slot, log_slots_) << spare_bits) * degree;
    return array_[root_count() + reverse_bits(turns, 32) % kCoarseRoots] *
           array_[turns << kCoarseBits >> (spare_bits + kCoarseBits)];
  }

 private:
  static constexpr int kCoarseBits = 5;
  static constexpr u32 kCoarseRoots = 1 << kCoarseBits;

  [[nodiscard]] FHEGPU_HOST_DEVICE u32 root_count() const { return 4U << log_slots_; }
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 node_count() const { return 1U << log_slots_; }

  const Complex* array_ = nullptr;
  int log_slots_ = 0;
  Twiddle top_[kTopRadix / 2] = {};
};

/// exp(i pi half_turns), which must not be imaginary.
Twiddle make_twiddle(long double half_turns);

/// The angle of a node's twiddle, in half turns.
long double node_angle(u32 node);

/// Entry `index` of the SubtreeTwiddles of `node`.
Twiddle subtree_twiddle(u32 node, u32 index);

}  // namespace fhegpu::kernels
