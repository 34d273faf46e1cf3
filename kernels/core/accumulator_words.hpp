#pragma once

// The two widths in which an FFT bootstrap can keep its accumulator.

#include "kernels/core/decomposition.hpp"
#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

/// The top 32 bits: all of a word on the 32-bit torus, and else enough where half_words_suffice().
class HalfWords {
 public:
  using Word = u32;

  /// For coefficients of the same parity as `coefficient`.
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

/// All 64 bits, with any number of digits.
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
