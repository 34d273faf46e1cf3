#pragma once

#include "kernels/bootstrap/rotation.hpp"
#include "kernels/core/accumulator_words.hpp"
#include "kernels/fft/quad_fft.cuh"

namespace fhegpu::kernels {

/// A thread's digits of one polynomial at one level.
struct QuadDigits {
  i32 values[2 * QuadFft::kRadix];

  FHEGPU_DEVICE void convert(QuadFft::Values& x) const {
    FHEGPU_UNROLL
    for (int r = 0; r < QuadFft::kRadix; ++r) {
      x[r] = {static_cast<double>(values[2 * r]), static_cast<double>(values[2 * r + 1])};
    }
  }
};

/// One polynomial at N = 2048 in the registers of a QuadFft's threads.
template <class Words>
class QuadPolynomial {
 public:
  using Word = typename Words::Word;

  /// The polynomial in shared memory, with coefficient 32 c + r in row r and column c. Each row
  /// runs on past N, so that a thread's rotated words always lie side by side.
  struct Window {
    static constexpr u32 kColumns = tuned::kPolynomialSize / kWarpSize;
    /// An odd length keeps the rows in different banks.
    Word rows[kWarpSize][kColumns * 3 / 2 + 1];
  };

  FHEGPU_DEVICE void load(const InitialPolynomial& initial) {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) words_[i] = Words::narrowed(initial[index(i)]);
  }

  FHEGPU_DEVICE void store(const FinalPolynomial& output) const {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) output.store(index(i), Words::widened(words_[i]));
  }

  FHEGPU_DEVICE void write(Window& window) const {
    Word* const own = &window.rows[index(0) % kWarpSize][index(0) / kWarpSize];
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) own[i / 2 + i % 2 * Window::kColumns / 2] = words_[i];
    // Only the first quad's are ever read, but a branch would cost more than the others' stores.
    FHEGPU_UNROLL
    for (int r = 0; r + 1 < QuadFft::kRadix; ++r) own[Window::kColumns + r] = -words_[2 * r];
  }

  /// this * X^degree - this, once all threads have written to the window.
  [[nodiscard]] FHEGPU_DEVICE QuadPolynomial rotation_change(u32 degree,
                                                             const Window& window) const {
    QuadPolynomial change;
    FHEGPU_UNROLL
    for (int half = 0; half < 2; ++half) {
      const u32 from = index(half) - degree;
      const Word* const rotated =
          &window.rows[from % kWarpSize][from / kWarpSize % Window::kColumns];
      const Word sign = (from & tuned::kPolynomialSize) != 0 ? ~Word{0} : Word{1};
      FHEGPU_UNROLL
      for (int r = 0; r < QuadFft::kRadix; ++r) {
        change.words_[2 * r + half] = sign * rotated[r] - words_[2 * r + half];
      }
    }
    return change;
  }

  [[nodiscard]] FHEGPU_DEVICE QuadDigits decompose(const Words& words, int level) const {
    QuadDigits digits;
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) digits.values[i] = words.digit(words_[i], level);
    return digits;
  }

  template <bool Replace>
  FHEGPU_DEVICE void accumulate(const QuadFft::Values& scaled) {
    FHEGPU_UNROLL
    for (int i = 0; i < kWords; ++i) {
      const Word word = Words::from_scaled(i % 2 == 0 ? scaled[i / 2].re : scaled[i / 2].im);
      words_[i] = Replace ? word : words_[i] + word;
    }
  }

 private:
  static constexpr int kWords = 2 * QuadFft::kRadix;

  FHEGPU_DEVICE static u32 index(int i) { return QuadFft::cell(i / 2) + i % 2 * tuned::kSlots; }

  Word words_[kWords];
};

}  // namespace fhegpu::kernels
