#pragma once

#include "kernels/math/complex.hpp"
#include "kernels/math/torus.hpp"

namespace fhegpu::kernels {

/// How a key word becomes doubles. One limb is the word rounded to a double. Several are signed
/// integers, so narrow that an FFT's error rounds away and the product is exact.
struct Limbs {
  u32 count = 1;

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr bool exact() const { return count > 1; }
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int bits() const {
    return static_cast<int>((64 + count - 1) / count);
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE double limb(u64 word, u32 index) const {
    if (!exact()) return word_to_ticks(word);
    const int width = bits();
    const int spare = 64 - width;
    i64 rest = static_cast<i64>(word);
    for (u32 lower = 0; lower < index; ++lower) rest = (rest >> width) + (rest >> (width - 1) & 1);
    return static_cast<double>(static_cast<i64>(static_cast<u64>(rest) << spare) >> spare);
  }

  /// A limb of coefficients j and j + N/2, scaled to cancel the inverse FFT's factor.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex fold(u64 low, u64 high, u32 index, u32 slots) const {
    return Complex{limb(low, index), limb(high, index)} * (1.0 / slots);
  }

  /// What a product with limb `index` adds to the product with the whole word.
  [[nodiscard]] FHEGPU_HOST_DEVICE u64 share(double product, u32 index) const {
    if (!exact()) return ticks_to_word(product);
    return static_cast<u64>(nearest_integer(product)) << (bits() * index);
  }
};

}  // namespace fhegpu::kernels
