#pragma once

#include "kernels/block/quad_fft.cuh"
#include "kernels/math/rotation.hpp"
#include "kernels/math/words.hpp"

namespace fhegpu::kernels {

/// One polynomial at N = 2048 in the registers of a QuadFft's threads.
template <class Words>
class QuadPolynomial {
 public:
  using Word = typename Words::Word;

  /// The polynomial in shared memory, padded so that a quad's lanes fall in different banks.
  class Window {
   public:
    FHEGPU_DEVICE Word& operator[](u32 index) {
      index %= tuned::kPolynomialSize;
      return words_[index + index / kQuadStride * kPadding];
    }

   private:
    static constexpr u32 kQuadStride = tuned::kSlots / 4;
    static constexpr u32 kPadding = 32 / sizeof(Word);

    Word words_[tuned::kPolynomialSize + tuned::kPolynomialSize / kQuadStride * kPadding];
  };

  FHEGPU_DEVICE explicit QuadPolynomial(const InitialPolynomial& initial) {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) words_[i] = Words::narrowed(initial[index(i)]);
  }

  FHEGPU_DEVICE void store(const FinalPolynomial& output) const {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) output.store(index(i), Words::widened(words_[i]));
  }

  /// this * X^degree - this
  [[nodiscard]] FHEGPU_DEVICE QuadPolynomial rotation_change(u32 degree, Window& window,
                                                             const QuadFft& fft) const {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) window[index(i)] = words_[i];
    fft.sync();
    QuadPolynomial change = *this;
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) {
      const u32 from = index(i) - degree;
      const Word word = window[from];
      change.words_[i] = ((from & tuned::kPolynomialSize) != 0 ? -word : word) - words_[i];
    }
    return change;
  }

  FHEGPU_DEVICE void decompose(const Words& words, int level, QuadFft::Values& digits) const {
    FHEGPU_UNROLL
    for (int r = 0; r < QuadFft::kRadix; ++r) {
      digits[r] = {words.digit(words_[2 * r], level), words.digit(words_[2 * r + 1], level)};
    }
  }

  template <bool Replace>
  FHEGPU_DEVICE void accumulate(const QuadFft::Values& ticks) {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) {
      const Word word = Words::from_ticks(i % 2 == 0 ? ticks[i / 2].re : ticks[i / 2].im);
      words_[i] = Replace ? word : words_[i] + word;
    }
  }

 private:
  static constexpr int kWords = 2 * QuadFft::kRadix;

  FHEGPU_DEVICE static u32 index(int i) { return QuadFft::cell(i / 2) + i % 2 * tuned::kSlots; }

  Word words_[kWords];
};

}  // namespace fhegpu::kernels
