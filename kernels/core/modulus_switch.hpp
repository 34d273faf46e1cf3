#pragma once

#include "kernels/core/torus_words.hpp"

namespace fhegpu::kernels {

struct ModulusSwitch {
  bool centered = false;
  /// 32 on that torus and after a KeySwitch32, where the centered switch rounds in units of 2^-32.
  int word_bits = 64;
};

/// The degree of one term of a step: the switched sum of the mask words that the term selects.
FHEGPU_HOST_DEVICE u32 term_degree(InputWords group, u32 grouping, u32 term, int degree_bits) {
  const u32 selection = grouping == 1 ? 1 : term;
  u64 sum = 0;
  for (u32 bit = 0; bit < grouping; ++bit) {
    if ((selection >> (grouping - 1 - bit) & 1) != 0) sum += group[bit];
  }
  return static_cast<u32>(round_to_bits(sum, degree_bits));
}

/// Sums over a mask, from which the centered switch corrects the body.
struct Centering {
  u64 half_errors = 0;
  i64 dropped_by_halving = 0;

  FHEGPU_HOST_DEVICE static Centering of(u64 mask_word, int degree_bits, int word_bits) {
    const u64 rounded = round_to_bits(mask_word, degree_bits) << (64 - degree_bits);
    const i64 error = static_cast<i64>(rounded - mask_word) >> (64 - word_bits);
    return {static_cast<u64>(error / 2), -(error % 2)};
  }

  FHEGPU_HOST_DEVICE Centering operator+(Centering other) const {
    return {half_errors + other.half_errors, dropped_by_halving + other.dropped_by_halving};
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE u64 correction(int degree_bits, int word_bits) const {
    const u64 mean_error = half_errors - static_cast<u64>(dropped_by_halving / 2);
    return (mean_error << (64 - word_bits)) - (u64{1} << (63 - degree_bits));
  }
};

}  // namespace fhegpu::kernels
