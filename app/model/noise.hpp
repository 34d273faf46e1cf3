#pragma once

// TFHE-rs 1.7's noise model, with a set's own noise. Variances are on the torus.

#include "app/model/key_material.hpp"

namespace fhegpu {

/// How many bits of each secret key are set.
struct KeyWeights {
  double large;
  double small;

  static KeyWeights average(const Parameters& set);
  static KeyWeights of(const SecretKeys& keys);
};

/// Real kernels measure up to 10% over the formulas.
inline constexpr double kFormulaSlack = 1.15;

/// How a bootstrap multiplies polynomials. An integer product is exact, but of a rounded key.
enum class Product : std::uint8_t { kExact, kFft, kInteger };

double noise_variance(const NoiseDistribution& noise, int modulus_bits);

/// The formulas take digits as uniform. This is the share of that variance that TFHE-rs's balanced
/// digits really have: 0.88 at two bits, and nearly 1 from five.
double balanced_digit_share(Decomposition decomposition);

double bootstrap_variance(const Parameters& set, KeyWeights weights, Product product);
double keyswitch_variance(const Parameters& set, KeyWeights weights);
/// For an average key.
double modulus_switch_variance(const Parameters& set);

/// With the noise that this key really drew, and balanced digits.
double keyswitch_variance(const KeyMaterial& keys);

struct Moments {
  double mean;
  double variance;
};

/// Of the switch's error under these keys.
Moments modulus_switch_moments(const Parameters& set, const SecretKeys& keys);

/// The most that a correct bootstrap's variance can be.
double bootstrap_variance_limit(const Parameters& set, KeyWeights weights, Product product);

struct StageVariances {
  double bootstrap;
  double keyswitch;
  double modulus_switch;

  /// For an average key and an FFT bootstrap.
  static StageVariances predicted(const Parameters& set);
};

/// Of the bootstrap that follows the largest allowed sum of bootstrap outputs.
double log2_failure_probability(const Parameters& set, const StageVariances& variances);
inline double log2_failure_probability(const Parameters& set) {
  return log2_failure_probability(set, StageVariances::predicted(set));
}

/// Whether keeping only an accumulator's top 32 bits adds under 1% to the output variance.
bool half_words_are_enough(const Parameters& set);

}  // namespace fhegpu
