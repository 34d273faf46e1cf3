#pragma once

// Words of the 128-bit torus, with their digits and limbs. Squashing, a bootstrap to that torus,
// and the packing of its outputs use them. An array holds each as two 64-bit words, the low half
// first.

#include "kernels/core/decomposition.hpp"
#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

FHEGPU_HOST_DEVICE u128 load_128(InputWords words, size_t index) {
  return u128{words[2 * index + 1]} << 64 | words[2 * index];
}

FHEGPU_HOST_DEVICE void store_128(OutputWords words, size_t index, u128 value) {
  words.store(2 * index, static_cast<u64>(value));
  words.store(2 * index + 1, static_cast<u64>(value >> 64));
}

/// Returns the low `bits` bits of a value, as a signed number in two's complement.
FHEGPU_HOST_DEVICE i128 signed_low_bits(u128 value, int bits) {
  return static_cast<i128>(value << (128 - bits)) >> (128 - bits);
}

/// The gadget decomposition of a 128-bit word. It gives the digits that BalancedDigits would for a
/// word that has first been rounded to the gadget's bits, so half a turn always counts as positive.
class BalancedDigits128 {
 public:
  FHEGPU_HOST_DEVICE BalancedDigits128(u128 word, Gadget gadget) {
    const int bits = gadget.bits();
    const u128 rounded = low_bits(((word >> (127 - bits)) + 1) >> 1, bits);
    const bool negative = rounded > u128{1} << (bits - 1);
    state_ = static_cast<i128>(rounded - (static_cast<u128>(negative) << bits));
  }

  /// Returns the next digit, starting with level 0. It carries as BalancedDigits::next() does.
  FHEGPU_HOST_DEVICE i128 next(int base_log) {
    const u128 digit = low_bits(static_cast<u128>(state_), base_log);
    state_ >>= base_log;
    const u128 carry = (((digit - 1) | static_cast<u128>(state_)) & digit) >> (base_log - 1);
    state_ += static_cast<i128>(carry);
    return static_cast<i128>(digit - (carry << base_log));
  }

 private:
  i128 state_;
};

/// Returns the offset that turns a signed gadget decomposition into cutting out bit fields. It has
/// half the base at each of the l digits, which makes them unsigned and so settles all carries in
/// one addition. Its last term is half the weight of the lowest digit, which rounds the word.
constexpr u128 digit_offset_128(Gadget gadget) {
  u128 offset = 0;
  for (int level = 0; level <= gadget.levels; ++level)
    offset += u128{1} << (127 - level * gadget.base_log);
  return offset;
}

/// Says how a 128-bit key word becomes doubles for an FFT:
///
///     top bit | limb `exact` | ... | limb 1 |      limb 0      | bit 0
///                  bits              bits     low_limb_bits()
///
/// Limb 0 is rounded to a double: it lies so low that an error in the product with it is too small
/// to matter. The limbs above have so few bits that the FFT's error rounds away, and their products
/// are exact. All limbs are signed. limbs_128() in fft/precision.hpp chooses the sizes.
struct Limbs128 {
  u32 exact;  ///< The number of exact limbs.
  int bits;   ///< The width of each exact limb.

  /// Converts to the Limbs that a key's FourierGgsws holds. The key's layout needs only the count
  /// of all limbs, but it keeps the width too, so that of() can convert back.
  [[nodiscard]] constexpr Limbs in_key() const { return {exact + 1, bits}; }
  static constexpr Limbs128 of(Limbs in_key) { return {in_key.count - 1, in_key.bits}; }

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int low_limb_bits() const {
    return 128 - static_cast<int>(exact) * bits;
  }

  /// Returns limb `index` of a word. A negative limb carries 1 into the next.
  [[nodiscard]] FHEGPU_HOST_DEVICE double limb(u128 word, u32 index) const {
    int width = low_limb_bits();
    for (u32 lower = 0; lower < index; ++lower, width = bits) {
      word = (word - static_cast<u128>(signed_low_bits(word, width))) >> width;
    }
    return static_cast<double>(signed_low_bits(word, width));
  }

  /// Returns the position in a word of the lowest bit of an exact limb, whose index is at least 1.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int shift(u32 index) const {
    return low_limb_bits() + bits * (static_cast<int>(index) - 1);
  }
};

}  // namespace fhegpu::kernels
