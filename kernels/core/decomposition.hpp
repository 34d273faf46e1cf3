#pragma once

// The ways in which a torus word is cut into small pieces before it is multiplied.
//
// - The gadget decomposition rounds a ciphertext's word to its top base_log * levels bits, and
//   writes that as the sum of digit[level] * 2^shift(level), with signed digits of at most
//   2^(base_log - 1) in magnitude. Small digits keep the noise of a product with a key small. The
//   four classes of digits below differ in their cost and in how they break ties.
// - Limbs cut a key's word into doubles for an FFT.
// - HalfWords and WholeWords are the two widths in which a blind rotation can keep its accumulator,
//   each with the digits that suit it.

#include "kernels/core/portable.hpp"
#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

/// The parameters of a gadget decomposition: `levels` signed digits in base 2^base_log. Level 0 is
/// the least significant, as in keys.
struct Gadget {
  int base_log;
  int levels;

  /// Returns the number of a word's top bits that the digits cover.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int bits() const { return base_log * levels; }
  /// Returns log2 of the weight of the digit at `level`, in a 64-bit word.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr int shift(int level) const {
    return 64 - bits() + base_log * level;
  }
};

/// The digits of one word exactly as TFHE-rs computes them, ties included, for results that must
/// match it bit for bit. docs/reference/arithmetic.md gives the rules.
class BalancedDigits {
 public:
  BalancedDigits() = default;

  FHEGPU_HOST_DEVICE BalancedDigits(u64 word, Gadget gadget) {
    const int bits = gadget.bits();
    const u64 with_rounding_bit = word >> (63 - bits);
    const u64 rounded = low_bits((with_rounding_bit + 1) >> 1, bits);
    // The rounded word counts as negative above half a turn, and at half a turn if it was rounded
    // up to that.
    const bool negative = rounded + (with_rounding_bit & 1) > u64{1} << (bits - 1);
    state_ = static_cast<i64>(rounded - (static_cast<u64>(negative) << bits));
  }

  /// Returns the next digit, starting with level 0.
  FHEGPU_HOST_DEVICE i64 next(int base_log) {
    const u64 digit = low_bits(static_cast<u64>(state_), base_log);
    state_ >>= base_log;
    // The carry is 1 for a digit above half the base, and for one at half the base if the next
    // digit's top bit is set.
    const u64 carry = (((digit - 1) | static_cast<u64>(state_)) & digit) >> (base_log - 1);
    state_ += static_cast<i64>(carry);
    return static_cast<i64>(digit - (carry << base_log));
  }

 private:
  i64 state_;  ///< The digits that are yet to be taken, as one signed number.
};

/// Computes digits of up to 31 bits for FFT bootstraps, at any level in constant time.
///
/// An FFT's outputs have only a double's 53 bits, so as words they end in zeros, and ties are
/// common when they are rounded. Rounding all ties upward would add a bias that the secret key
/// amplifies. This class decomposes a word's magnitude and then restores its sign, which treats
/// both signs alike.
class SymmetricDigits {
 public:
  FHEGPU_HOST_DEVICE explicit SymmetricDigits(Gadget gadget)
      : gadget_(gadget), offset_(u64{1} << (gadget.shift(0) - 1)) {
    // The offset's first term rounds the word. Half a base added at every level makes each digit
    // non-negative, so one addition settles all carries; operator() subtracts that half again.
    for (int level = 0; level < gadget.levels; ++level) {
      offset_ += u64{1} << (gadget.shift(level + 1) - 1);
    }
  }

  FHEGPU_HOST_DEVICE i32 operator()(u64 word, int level) const {
    const i32 sign = static_cast<i32>(word >> 32) >> 31;
    const auto sign_mask = static_cast<u64>(i64{sign});
    const u64 shifted = ((word ^ sign_mask) - sign_mask + offset_) >> gadget_.shift(level);
    const i32 digit = static_cast<i32>(low_bits(static_cast<u32>(shifted), gadget_.base_log)) -
                      (1 << (gadget_.base_log - 1));
    return digit * (sign | 1);
  }

 private:
  Gadget gadget_;
  u64 offset_;
};

/// Computes the single digit of a 32-bit word: its top base_log bits, rounded and signed. Ties go
/// up at even coefficients of a polynomial and down at odd ones, which cancels their bias at no
/// cost.
class HalfWordDigit {
 public:
  FHEGPU_HOST_DEVICE HalfWordDigit(int base_log, u32 coefficient)
      : shift_(32 - base_log), offset_((1U << (31 - base_log)) - coefficient % 2) {}

  FHEGPU_HOST_DEVICE i32 operator()(u32 word) const {
    return static_cast<i32>(word + offset_) >> shift_;
  }

 private:
  int shift_;
  u32 offset_;
};

/// Computes all digits of a word at once, each of at most 31 bits, and keeps them in the top bits
/// of one `Packed`. `Word` and `Packed` are u32 or u64, and `Packed` is no wider than `Word`.
/// gadget.bits() must be at most the width of `Packed`, and less than that of `Word`. Ties go up at
/// even coefficients and down at odd ones, as in HalfWordDigit.
template <class Word, class Packed = u32>
class PackedDigits {
 public:
  FHEGPU_HOST_DEVICE PackedDigits(Gadget gadget, u32 coefficient) : gadget_(gadget) {
    // Half a base added to each digit but the top one settles all carries in one addition. pack()
    // then flips the top bit of each such digit, which subtracts the half again in two's
    // complement.
    u64 halves = 0;
    for (int level = 1; level < gadget.levels; ++level)
      halves |= u64{1} << (gadget.shift(level) - 1);
    halves_ = static_cast<Packed>(halves >> (64 - kPackedBits));
    const u64 offset = halves + (u64{1} << (gadget.shift(0) - 1));
    offset_ = static_cast<Word>(offset >> (64 - kWordBits)) - coefficient % 2;
  }

  /// Returns all digits of the word, for digit() to take apart.
  [[nodiscard]] FHEGPU_HOST_DEVICE Packed pack(Word word) const {
    return static_cast<Packed>((word + offset_) >> (kWordBits - kPackedBits)) ^ halves_;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE i32 digit(Packed packed, int level) const {
    const int above = gadget_.base_log * (gadget_.levels - 1 - level);
    return static_cast<i32>(packed << above >> (kPackedBits - 32)) >> (32 - gadget_.base_log);
  }

 private:
  static constexpr int kWordBits = 8 * sizeof(Word);
  static constexpr int kPackedBits = 8 * sizeof(Packed);

  Gadget gadget_;
  Packed halves_;
  Word offset_;
};

/// Says how a 64-bit key word becomes doubles for an FFT. With one limb, the word is rounded to a
/// double, and products are approximate. With several, the word is the sum of
/// limb[i] * 2^(bits * i), and each limb is a signed integer with so few bits that the FFT's error
/// in a product with it rounds away. The whole product is then exact. key_limbs() in
/// fft/precision.hpp chooses the count.
struct Limbs {
  u32 count = 1;
  int bits = 64;

  bool operator==(const Limbs&) const = default;

  static constexpr Limbs of(u32 count) { return {count, static_cast<int>(ceil_div(64, count))}; }

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr bool exact() const { return count > 1; }

  /// Returns limb `index` of a word, where limb 0 is the lowest. A negative limb carries 1 into the
  /// next.
  [[nodiscard]] FHEGPU_HOST_DEVICE i64 limb(u64 word, u32 index) const {
    const int spare = 64 - bits;
    i64 rest = static_cast<i64>(word);
    for (u32 lower = 0; lower < index; ++lower) rest = (rest >> bits) + (rest >> (bits - 1) & 1);
    return static_cast<i64>(static_cast<u64>(rest) << spare) >> spare;
  }

  /// Returns the factor by which limbs are multiplied in a key's spectrum of `slots` values.
  /// Dividing by `slots` cancels the factor that the inverse FFT leaves. A single limb counts
  /// 2^-64 turns, and is also divided by 2^32, so that its products are turns times kTorusScale.
  [[nodiscard]] FHEGPU_HOST_DEVICE double scale(u32 slots) const {
    return (exact() ? 1 : 1 / kTorusScale) / slots;
  }

  /// Rounds a product with exact limb `index`, and returns what it adds to the product with the
  /// whole word.
  [[nodiscard]] FHEGPU_HOST_DEVICE u64 share(double product, u32 index) const {
    return static_cast<u64>(nearest_integer(product)) << (bits * index);
  }
};

/// An accumulator format that keeps only the top 32 bits of each word, and has one digit. That is
/// all of a word on the 32-bit torus, and on the 64-bit torus it is enough where
/// half_words_suffice().
///
/// Kernels take this class or WholeWords as a template argument. In both, digit() decomposes an
/// accumulator's word, from_scaled() converts an inverse FFT's result to one, and narrowed() and
/// widened() convert from and to a 64-bit torus word.
class HalfWords {
 public:
  using Word = u32;

  /// The object serves the coefficients whose index has the same parity as `coefficient`.
  FHEGPU_HOST_DEVICE HalfWords(Gadget gadget, u32 coefficient)
      : digit_(gadget.base_log, coefficient) {}

  FHEGPU_HOST_DEVICE static constexpr int levels() { return 1; }
  [[nodiscard]] FHEGPU_HOST_DEVICE i32 digit(Word word, int /*level*/) const {
    return digit_(word);
  }
  FHEGPU_HOST_DEVICE static Word from_scaled(double scaled) { return scaled_to_half_word(scaled); }
  FHEGPU_HOST_DEVICE static Word narrowed(u64 word) {
    return static_cast<u32>(round_to_bits(word, 32));
  }
  FHEGPU_HOST_DEVICE static u64 widened(Word word) { return u64{word} << 32; }

 private:
  HalfWordDigit digit_;
};

/// An accumulator format that keeps all 64 bits of each word, and has any number of digits. Its
/// interface is that of HalfWords.
class WholeWords {
 public:
  using Word = u64;

  FHEGPU_HOST_DEVICE WholeWords(Gadget gadget, u32 /*coefficient*/)
      : digits_(gadget), levels_(gadget.levels) {}

  [[nodiscard]] FHEGPU_HOST_DEVICE int levels() const { return levels_; }
  [[nodiscard]] FHEGPU_HOST_DEVICE i32 digit(Word word, int level) const {
    return digits_(word, level);
  }
  FHEGPU_HOST_DEVICE static Word from_scaled(double scaled) { return scaled_to_word(scaled); }
  FHEGPU_HOST_DEVICE static Word narrowed(u64 word) { return word; }
  FHEGPU_HOST_DEVICE static u64 widened(Word word) { return word; }

 private:
  SymmetricDigits digits_;
  int levels_;
};

}  // namespace fhegpu::kernels
