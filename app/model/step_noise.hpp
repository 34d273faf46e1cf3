#pragma once

// The error that one step of a blind rotation adds to the accumulator's phase, by its cause.

#include "app/model/noise.hpp"

namespace fhegpu {

/// Variances on the torus.
struct StepVariances {
  double key_noise;  ///< The digits times the noise of the step's GGSWs.
  double rounding;   ///< Of the accumulator to the bits that its digits keep.
  double product;    ///< An FFT's error, or the digits times the rounding of an integer key.

  /// TFHE-rs's formulas, which take the digits as uniform.
  static StepVariances formula(const Parameters& set, KeyWeights weights, Product product);
  /// The same, unless a multi-bit FFT is known to do better than the formula.
  static StepVariances expected(const Parameters& set, KeyWeights weights, Product product);
  /// The most that a correct kernel may add.
  static StepVariances limit(const Parameters& set, KeyWeights weights, Product product);

  /// The variance of a whole bootstrap's output.
  [[nodiscard]] double total(const Parameters& set, KeyWeights weights) const;
};

/// The 27-bit primes to whose product an integer bootstrap switches the key: two, unless that adds
/// more than a sixteenth to the variance.
size_t integer_primes(const Parameters& set);
/// A lower bound on that product.
double integer_modulus(size_t primes);

/// The steps whose rounding reaches the phase. A classic step's is multiplied by its key bit.
double rounded_steps(const Parameters& set, KeyWeights weights);

/// What an accumulator of 32 bits adds to the variance of a bootstrap's output.
double half_word_variance(const Parameters& set, KeyWeights weights);

/// Of a uniform digit, with both ends of its range half as likely as the rest.
inline double digit_variance(Decomposition decomposition) {
  return (std::ldexp(1.0, 2 * decomposition.base_log) + 2) / 12;
}

/// The square of one unit of a modulus of 2^bits.
inline double unit_squared(int bits) { return std::ldexp(1.0, -2 * bits); }

/// Of the error of rounding a uniform word to the decomposition's bits.
inline double rounding_variance(Decomposition decomposition) {
  return (unit_squared(decomposition.bits()) - unit_squared(kWordBits)) / 12;
}

/// Ties round upward, so rounding a uniform word is too high by half a unit on average.
inline constexpr double kRoundingMean = 0x1p-65;

/// What rounding a mask of the large key adds to its phase. As in TFHE-rs, the second term is the
/// variance of the rounding's mean over all keys.
inline double mask_rounding(const Parameters& set, Decomposition decomposition,
                            KeyWeights weights) {
  return weights.large * rounding_variance(decomposition) +
         static_cast<double>(set.large_dimension()) / 4 * kRoundingMean * kRoundingMean;
}

}  // namespace fhegpu
