#include "kernels/fft/fourier_tables.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace fhegpu::kernels::fft {
namespace {

// Angles are long doubles so that every entry is rounded only once.
constexpr long double kPi = std::numbers::pi_v<long double>;

/// Returns exp(i pi half_turns).
Complex unit(long double half_turns) {
  return {static_cast<double>(std::cos(kPi * half_turns)),
          static_cast<double>(std::sin(kPi * half_turns))};
}

/// Returns a node's depth in the tree, which is 0 for node 1.
int depth_of(u32 node) { return 31 - std::countl_zero(node); }

}  // namespace

Twiddle make_twiddle(long double half_turns) {
  return {static_cast<double>(std::cos(kPi * half_turns)),
          static_cast<double>(std::tan(kPi * half_turns))};
}

long double node_angle(u32 node) {
  const int depth = depth_of(node);
  return std::ldexp(4.0L * reverse_bits(node, depth) + 1, -depth - 2);
}

Twiddle subtree_twiddle(u32 node, u32 index) {
  if (index > 0) node = (node << (depth_of(index) + 1)) + 2 * (index - std::bit_floor(index));
  return make_twiddle(node_angle(node));
}

FourierTables::FourierTables(const Complex* array, u32 polynomial_size)
    : array_(array), log_slots_(exact_log2(polynomial_size / 2)) {
  for (u32 index = 0; index < kTopRadix / 2; ++index) top_[index] = subtree_twiddle(1, index);
}

std::vector<Complex> FourierTables::compute(u32 polynomial_size) {
  const FourierTables sizes(nullptr, polynomial_size);
  std::vector<Complex> array;
  array.reserve(sizes.root_count() + kCoarseRoots + kLargestRadix / 2 * sizes.node_count());
  for (u32 exponent = 0; exponent < sizes.root_count(); ++exponent) {
    // The second half is exactly the negative of the first, so that SharedRoots has the same bits.
    const u32 half = sizes.root_count() / 2;
    array.push_back(exponent < half ? unit(1.0L * exponent / half) : array[exponent - half] * -1.0);
  }
  // The coarse roots are copies, since the fixed-shape kernel takes its own from root(), and its
  // keybundles must have the same bits as those that monomial() gives.
  for (u32 index = 0; index < kCoarseRoots; ++index) {
    array.push_back(array[reverse_bits(index, kCoarseBits) * (sizes.root_count() / kCoarseRoots)]);
  }
  for (u32 index = 0; index < kLargestRadix / 2; ++index) {
    for (u32 node = 0; node < sizes.node_count(); ++node) {
      const Twiddle twiddle = subtree_twiddle(std::max(node, 1U), index);  // There is no node 0.
      array.push_back({twiddle.cos, twiddle.tan});
    }
  }
  return array;
}

}  // namespace fhegpu::kernels::fft
