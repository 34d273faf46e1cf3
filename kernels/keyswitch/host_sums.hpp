#pragma once

// The sums of a keyswitch on the host, for the LWE keyswitch (keyswitch.cpp) and the packing
// keyswitch (packing/host.cpp). Both compute, for each ciphertext with the mask a,
//
//     sum = - sum over inputs i and levels l of digit_l(a[i]) * key[i][l]
//
// where key[i][l] is a row of words. `Word` is u32, u64 or u128, and wraps as the torus does.

#include <algorithm>
#include <vector>

#include "kernels/api/operands.hpp"
#include "kernels/core/decomposition.hpp"
#include "kernels/runtime/vectorized.hpp"

namespace fhegpu::kernels::keyswitch {

/// The most ciphertexts that a thread switches together, so that they share each read of the key.
inline constexpr size_t kMostTogether = 16;

/// The rows of a key and of the sums are padded to whole cache lines, so that no vector straddles
/// two.
inline constexpr size_t kLineBytes = 64;

/// How the host keeps a key: in TFHE-rs's order, [input][level][word], with each row padded by
/// zeros. A 128-bit word counts as two of 64 bits.
struct HostKeyLayout {
  size_t inputs;
  size_t levels;
  size_t row_words;
  WordWidth width;

  /// Returns the words from one row to the next.
  [[nodiscard]] size_t stride() const { return round_up(row_words, kLineBytes / bytes_of(width)); }
  [[nodiscard]] size_t bytes() const { return inputs * levels * stride() * bytes_of(width); }

  /// Writes a part of a key to its place.
  void store(Threads threads, const KeyswitchRows& part, KeyswitchKey key) const {
    const size_t padded = stride();
    threads.for_each(part.inputs * levels, [&](size_t row) {
      const InputWords source = InputWords{part.words, part.width} + row * row_words;
      const OutputWords target =
          OutputWords{key.bytes, width} + (part.first_input * levels + row) * padded;
      for (size_t j = 0; j < padded; ++j) target.store(j, j < row_words ? source[j] : 0);
    });
  }
};

/// The sums of up to kMostTogether ciphertexts, which start as zeros.
template <class Word>
class HostSums {
 public:
  HostSums(size_t count, size_t row_words)
      : count_(count),
        stride_(round_up(row_words, kLineWords)),
        lines_(count * stride_ / kLineWords) {}

  FHEGPU_INLINE Word* operator[](size_t ciphertext) {
    return reinterpret_cast<Word*>(lines_.data()) + ciphertext * stride_;
  }

  /// Goes once through a key of `inputs` inputs, a multiple of 4. digits_of(ciphertext, i) returns
  /// the decomposition of a[i], as a BalancedDigits or a BalancedDigits128.
  template <class DigitsOf>
  void subtract_products(InstructionSet instructions, KeyswitchKey key, size_t inputs,
                         Gadget gadget, const DigitsOf& digits_of) {
    const auto* const rows = reinterpret_cast<const Word*>(key.bytes);
    // Each kRows inputs have kRows * levels rows, which make `levels` groups.
    std::vector<Factors> factors(gadget.levels * count_);  // [group][ciphertext]
    for (size_t first = 0; first < inputs; first += kRows) {
      for (size_t c = 0; c < count_; ++c) {
        size_t row = 0;
        for (size_t i = first; i < first + kRows; ++i) {
          auto digits = digits_of(c, i);
          for (int level = 0; level < gadget.levels; ++level, ++row) {
            factors[row / kRows * count_ + c].digits[row % kRows] =
                static_cast<Word>(digits.next(gadget.base_log));
          }
        }
      }
      vectorized(instructions, [&](auto) {
        for (int group = 0; group < gadget.levels; ++group) {
          subtract_rows(rows + (first * gadget.levels + group * kRows) * stride_,
                        &factors[group * count_]);
        }
      });
    }
  }

 private:
  static constexpr size_t kLineWords = kLineBytes / sizeof(Word);
  /// The rows of the key that are taken at once, so that a sum is read and written once for all.
  static constexpr size_t kRows = 4;

  struct alignas(kLineBytes) Line {
    Word words[kLineWords];
  };

  /// One ciphertext's digits for kRows consecutive rows of the key.
  struct Factors {
    Word digits[kRows];
  };

  /// Subtracts kRows rows from every sum, each times that ciphertext's digit for it.
  FHEGPU_INLINE void subtract_rows(const Word* rows, const Factors* factors) {
    // This much of each row stays in the L1 cache while all ciphertexts use it.
    constexpr size_t kPieceWords = 4096 / sizeof(Word);
    const size_t stride = stride_;
    for (size_t first = 0; first < stride; first += kPieceWords) {
      const size_t end = std::min(first + kPieceWords, stride);
      for (size_t c = 0; c < count_; ++c) {
        const Factors own = factors[c];
        Word* const sum = (*this)[c];
        for (size_t j = first; j < end; ++j) {
          Word products = 0;
          FHEGPU_UNROLL
          for (size_t row = 0; row < kRows; ++row)
            products += own.digits[row] * rows[row * stride + j];
          sum[j] -= products;
        }
      }
    }
  }

  size_t count_;
  size_t stride_;
  std::vector<Line> lines_;
};

}  // namespace fhegpu::kernels::keyswitch
