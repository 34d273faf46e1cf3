#pragma once

// The noise model's basic formulas: how much error each stage of TFHE adds, and how often the total
// makes a programmable bootstrap (PBS) give a wrong plaintext. Start reading app/noise here.
//
// A ciphertext's phase, its body less its mask times the secret key, is the plaintext plus a small
// random error. The keyswitch and the modulus switch each add to that error. A bootstrap reads its
// lookup table at the phase, and its output has a new error that does not depend on the input's.
// The formulas are those of TFHE-rs 1.7, but with the noise that the set declares, where TFHE-rs
// assumes the least that is secure. The other files build on them:
//
//     steps.hpp          the statistics of digits, and the error of one step of a blind rotation
//     limits.hpp         what a check may demand of a kernel's errors under the keys at hand
//     drift.hpp          the modulus switch with the drift technique
//     packing.hpp        compression and squashing
//     false_alarms.hpp   how far chance can move a measurement
//     advice.hpp         warnings about a parameter set
//
// The notation, throughout app/noise:
//
//     n, k, N     the LWE dimension, the GLWE dimension and the polynomial size
//     w, w_s      the weights (bits that are set) of the large and of the small secret key
//     B, b, l     the bits of a digit, the base 2^B, and the levels of a gadget decomposition
//     R           the rows of a GGSW, (k + 1) l
//     g, T        the grouping factor, and the GGSWs of a step: 1 if classic, 2^g if multi-bit
//     S           the steps of a blind rotation, n / g
//     P           the products in one coefficient of one step, R T N
//     q, q_s      the modulus of the torus, and that of ciphertexts under the small key
//     p           the plaintext modulus, message_modulus times carry_modulus
//
// A fraction such as 1 / 2N means 1 / (2N).
//
// Errors are in turns, so the whole torus is 1, and a "unit" of a modulus q is 1 / q. A "deviation"
// is a standard deviation. Three facts give nearly every formula:
//
// - The variances of independent errors add up.
// - Rounding a uniform multiple of x to a multiple of y errs with the variance (y^2 - x^2) / 12.
//   Ties round upward, so the error has the mean x / 2.
// - An error in a mask word reaches the phase only if its key bit is set. Independent errors of
//   variance v in every word of a ciphertext thus add (1 + w) v to its phase.

#include "app/model/keys.hpp"

namespace fhegpu::noise {

/// The Hamming weights of the two secret keys, w and w_s: how many of their coefficients are not
/// zero.
struct KeyWeights {
  double large;
  double small;

  /// Returns the weights of average keys, which have half of their bits set if they are binary.
  static KeyWeights average(const Parameters& set);
  static KeyWeights of(const SecretKeys& keys);
};

/// Returns the sum of a secret key's coefficients, which multiplies an error that all words of a
/// mask share. It is the weight of a binary key, and near zero for a ternary one.
double sum_of_key(std::span<const Word> key);

/// The factor by which a correct kernel's variance may exceed a formula. The formulas are partly
/// fits, and real kernels measure up to 10% over them.
inline constexpr double kFormulaSlack = 1.15;
/// The factor that replaces kFormulaSlack for a black box, a plugin that is judged by its phases
/// alone. It leaves room for conventions that the plugin has not declared, but not for twice the
/// variance.
inline constexpr double kBlackBoxSlack = 1.5;

/// How a bootstrap multiplies polynomials, which decides the error that the product itself adds.
/// kExact adds none, and kFft adds floating-point errors. kInteger is an NTT that multiplies
/// exactly, but by a key that was rounded to a product of primes.
enum class Product : std::uint8_t { kExact, kFft, kInteger };

/// Returns the variance of one sample of encryption noise, once it is rounded to a modulus of
/// m = 2^modulus_bits:
///
///     TUniform with the bound 2^t       (2^(2t + 1) + 1) / (6 m^2)
///     Gaussian with the deviation s     s^2 + 1 / (12 m^2),   if s is at least one unit
///
/// A Gaussian that is narrower than a unit gets the variance of its rounded samples. That is zero
/// far below one unit, where every sample rounds to zero.
double noise_variance(const NoiseDistribution& noise, int modulus_bits);
/// Returns the variance on which a limit for `samples` noise samples can rest. That is
/// noise_variance(), except for a Gaussian narrower than a unit. Its samples are zeros and a rare
/// whole unit, so the mean square of a few of them can lie far above their variance.
double bounding_noise_variance(const NoiseDistribution& noise, int modulus_bits,
                               size_t samples = 1);

/// Returns the variance of a bootstrap's output by TFHE-rs's formula: the sum of the errors of all
/// steps, which StepVariances explains.
double bootstrap_variance(const Parameters& set, KeyWeights weights, Product product);
/// Returns the variance that a keyswitch adds, on average over the noise of its key. It rounds each
/// of the k N mask words to B l bits, and subtracts each digit times a row of the key, whose noise
/// has the variance v:
///
///     k N l E[digit^2] v             the rows' noise
///       + w (b^-2l - q^-2) / 12      the mask's rounding, and a tiny term; see mask_rounding()
///       + (q_s^-2 - q^-2) / 12       the body's rounding, if the output has a smaller modulus
double keyswitch_variance(const Parameters& set, KeyWeights weights);
/// Returns the variance that the modulus switch adds, over all keys. The switch rounds each word to
/// a multiple of 1 / 2N. With W = (2N)^-2 and U = q_s^-2, one rounding has the variance
/// r = (W - U) / 12 and the mean 1 / (2 q_s).
///
///     standard    (1 + n / 2) r + n U / 16
///     centered    (n / 4) r + n U / 16            and r more for a very short key
///     multi-bit   (1 + S c) r + S c U / (4 T)     where c = 1 - 1 / T
///
/// The standard switch counts the body and the half of the mask words whose key bit is set. The
/// centered one adds half of each mask word's rounding to the body, so that every word counts with
/// the factor 1/2 or -1/2. A multi-bit step has one rounding, unless its key bits are all zero,
/// which leaves the chance c. The terms in U are the variance of the roundings' total mean from key
/// to key. drift.hpp covers the drift technique.
double modulus_switch_variance(const Parameters& set);

/// The mean of an error in turns, and its variance about that mean.
struct Moments {
  double mean;
  double variance;
};

/// Returns the moments of the error that a keyswitch adds to uniformly random inputs. Unlike
/// keyswitch_variance(), this uses the noise that each row of this very key has drawn.
Moments keyswitch_moments(const KeyMaterial& keys);

/// Returns the moments of the error that the modulus switch adds to uniformly random inputs under
/// these very keys, without the drift technique.
Moments modulus_switch_moments(const Parameters& set, const SecretKeys& keys);

/// Returns the most variance that a correct bootstrap's steps may add up to, by
/// StepVariances::limit(). bootstrap_noise_model() adds the smaller effects to it.
double bootstrap_variance_limit(const Parameters& set, KeyWeights weights, Product product);

/// The three variances that decide a failure probability, whether predicted or measured: V_pbs of a
/// bootstrap's output, and V_ks and V_ms, which the two switches add.
struct StageVariances {
  double bootstrap;
  double keyswitch;
  double modulus_switch;

  /// Returns the variances that the formulas give for average keys and an FFT bootstrap.
  static StageVariances predicted(const Parameters& set);
};

/// Returns log2 of the chance that a bootstrap reads the wrong value of its lookup table.
///
/// Its input is taken to be the noisiest that the set allows: a sum of bootstrap outputs whose
/// factors have the 2-norm nu = largest_norm(). The error at the blind rotation then has the
/// variance
///
///     V = nu^2 V_pbs + V_ks + V_ms      if the sum is under the large key
///     V = nu^2 (V_pbs + V_ks) + V_ms    if it is under the small key, after the keyswitch
///
/// Plaintexts are 1 / 2p apart, so the bootstrap fails if the error passes 1 / 4p on either side:
///
///     p_fail = erfc(1 / (4 p sqrt(2 V)))
///
/// The result also counts an error whose mean is not zero, and a drift technique that accepts no
/// candidate.
double log2_failure_probability(const Parameters& set, const StageVariances& variances);
inline double log2_failure_probability(const Parameters& set) {
  return log2_failure_probability(set, StageVariances::predicted(set));
}

/// Returns log2_failure_probability() for a bootstrap key that is rounded to `precision_bits` bits,
/// whatever precision the set declares. An infinite precision gives the figure for doubles.
double log2_failure_probability_at(Parameters set, double precision_bits);

/// Returns log2 of the chance that a squash of the noisiest allowed sum fails. A squash switches
/// the modulus by its own rule and to its own polynomial size, and `variances` must have the
/// variance of that switch.
double log2_squash_failure_probability(const Parameters& set, const StageVariances& variances);

/// Returns log2 of the chance that one gate of a boolean set fails, with AND's 2-norm of sqrt(2)
/// and its margin of 1/8. log2_failure_probability() is more cautious for such a set: it pairs
/// XOR's 2-norm of sqrt(8) with half of AND's margin.
double log2_gate_failure_probability(const Parameters& set);

/// Returns whether a kernel may keep only the top 32 bits of each word of its accumulator. It may
/// on the 32-bit torus, and wherever that adds under 1% to the variance of a bootstrap's output.
bool half_words_are_enough(const Parameters& set);

}  // namespace fhegpu::noise
