#pragma once

#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

/// How a key word becomes doubles. One limb is the word rounded to a double. Several are signed
/// integers, so narrow that an FFT's error rounds away and the product is exact.
struct Limbs {
  u32 count = 1;
  int bits = 64;

  bool operator==(const Limbs&) const = default;

  static constexpr Limbs of(u32 count) { return {count, static_cast<int>(ceil_div(64, count))}; }

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr bool exact() const { return count > 1; }

  [[nodiscard]] FHEGPU_HOST_DEVICE i64 limb(u64 word, u32 index) const {
    const int spare = 64 - bits;
    i64 rest = static_cast<i64>(word);
    for (u32 lower = 0; lower < index; ++lower) rest = (rest >> bits) + (rest >> (bits - 1) & 1);
    return static_cast<i64>(static_cast<u64>(rest) << spare) >> spare;
  }

  /// What a limb of 1 is in a spectrum of this size: it cancels the inverse FFT's factor.
  [[nodiscard]] FHEGPU_HOST_DEVICE double scale(u32 slots) const {
    return (exact() ? 1 : 1 / kTorusScale) / slots;
  }

  /// What an exact product with limb `index` adds to the product with the whole word.
  [[nodiscard]] FHEGPU_HOST_DEVICE u64 share(double product, u32 index) const {
    return static_cast<u64>(nearest_integer(product)) << (bits * index);
  }
};

}  // namespace fhegpu::kernels
