#pragma once

// TFHE-rs 1.7's noise model, with a set's own noise. Variances are on the torus.

#include "app/model/key_source.hpp"

namespace fhegpu {

/// How many bits of each secret key are set.
struct KeyWeights {
  double large;
  double small;

  static KeyWeights average(const Parameters& set);
  static KeyWeights of(const SecretKeys& keys);
};

enum class Product : std::uint8_t { kExact, kFft };

double bootstrap_variance(const Parameters& set, KeyWeights weights, Product product);
double keyswitch_variance(const Parameters& set, KeyWeights weights);
/// For an average key.
double modulus_switch_variance(const Parameters& set);

/// The most that a correct bootstrap's variance can be.
double bootstrap_variance_limit(const Parameters& set, KeyWeights weights, Product product);
/// The same for a keyswitch.
double keyswitch_variance_limit(const Parameters& set, KeyWeights weights);

/// Of the bootstrap that follows the largest allowed sum of bootstrap outputs.
double log2_failure_probability(const Parameters& set);

/// Whether a double FFT's error, rather than the set's own noise, makes outputs undecryptable.
bool fft_drowns_message(const Parameters& set);

/// Whether keeping only an accumulator's top 32 bits adds under 1% to the output variance.
bool half_words_are_enough(const Parameters& set);

}  // namespace fhegpu
