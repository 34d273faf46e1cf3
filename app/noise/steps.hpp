#pragma once

// The error that one step (one CMUX) of a blind rotation adds to the accumulator's phase, and the
// statistics of the gadget decomposition on which it rests. formulas.hpp has the notation.
//
// A step rounds each word of the accumulator to its top B l bits, cuts it into l digits, and
// multiplies the digits by the rows of a GGSW (the external product). That errs in three ways,
// which are the members of StepVariances:
//
//     key noise   P E[digit^2] v                 each product has a key noise sample of variance v
//     rounding    (1 + w) (b^-2l - q^-2) / 12    the bits below the digits are lost in each word
//     product     see Product                    the polynomial multiplication may be inexact
//
// Larger digits raise the first and the third, and keeping fewer bits raises the second. Later
// steps only rotate an error and do not amplify it, so the variances of all steps add up.
//
// The functions about digits take the decomposed word as uniformly random.
// docs/reference/arithmetic.md defines the rules for digits.

#include <vector>

#include "app/model/parameters.hpp"
#include "app/noise/formulas.hpp"

namespace fhegpu::noise {

/// Returns one unit of the modulus 2^bits, in turns.
inline double unit_of(int bits) { return std::ldexp(1.0, -bits); }
inline double unit_squared(int bits) { return std::ldexp(1.0, -2 * bits); }

/// Returns the mean of a digit: 0 if it is balanced, (b - 1) / 2 if it is unsigned, and -1/2 under
/// the rules whose digits run from -b / 2 to b / 2 - 1.
double digit_mean(Decomposition decomposition);

/// Returns E[digit^2], which is (b^2 + 2) / 12 for signed digits and (b - 1) (2b - 1) / 6 for
/// unsigned ones. As TFHE-rs's formulas do, this takes a balanced digit as uniform, with both ends
/// of its range half as likely as the rest; mean_square_correction() gives the true figure. Other
/// signed digits really have that mean square.
double digit_mean_square(Decomposition decomposition);

/// Returns the largest magnitude that a digit can have.
double largest_digit(Decomposition decomposition);

/// Returns, for each level, the chance that the digit below it was a tie of half the base.
///
/// A balanced tie may become b / 2, or -b / 2 with a carry, and takes the sign that leaves the next
/// digit below half the base. So a tie never follows a tie, and otherwise has the chance 1 / b:
///
///     chance[0] = 0        chance[j + 1] = (1 - chance[j]) / b
///
/// Other rules have no such ties, and get zeros.
std::vector<double> tie_chances_below(Decomposition decomposition);

/// Returns the chance that a digit has the value `digit`. `tie_chance` is its level's entry of
/// tie_chances_below(). After a tie, a balanced digit is never at an end of its range, and is 0
/// twice as often.
double digit_chance(Decomposition decomposition, double tie_chance, std::int64_t digit);

/// Returns the variance of a digit about its mean, with `tie_chance` as in digit_chance().
double digit_variance(Decomposition decomposition, double tie_chance);

/// Returns the true mean square of the digits of all levels, divided by digit_mean_square(). Ties
/// make balanced digits smaller than uniform ones: the ratio is 0.88 at two bits, and nearly 1 from
/// five.
double mean_square_correction(Decomposition decomposition);

/// Returns the mean error of rounding a word to the B l bits that its digits keep. Ties round
/// upward, so it is half a unit of the torus. If the digits truncate, it is lower by half of b^-l.
double rounding_mean(Decomposition decomposition, int torus_bits);

/// Returns the variance of rounding a word to the bits that its digits keep, (b^-2l - q^-2) / 12.
inline double rounding_variance(Decomposition decomposition, int torus_bits) {
  return (unit_squared(decomposition.bits()) - unit_squared(torus_bits)) / 12;
}

/// The variance that one step adds to the accumulator's phase, by its cause, in turns squared.
struct StepVariances {
  double key_noise;  ///< The digits times the noise of the step's GGSWs.
  double rounding;   ///< The accumulator's rounding to the bits that its digits keep.
  double product;    ///< An FFT's error, or the digits times the rounding of an integer key.

  /// Returns the variances by TFHE-rs's formulas, which take the digits as uniform.
  static StepVariances formula(const Parameters& set, KeyWeights weights, Product product);
  /// Returns the best prediction for a real kernel. That is formula(), except that a multi-bit
  /// FFT's error is derived from the classic one where this gives less.
  static StepVariances expected(const Parameters& set, KeyWeights weights, Product product);
  /// Returns the most that a correct kernel may add: formula() times kFormulaSlack, or times
  /// kBlackBoxSlack for a black box. For a multi-bit FFT, unless it is a black box, 1.5 times the
  /// variances that are derived from the classic FFT's error apply if they total less.
  static StepVariances limit(const Parameters& set, KeyWeights weights, Product product,
                             bool black_box);

  /// Returns the variance of a whole bootstrap's output:
  ///
  ///     S (key_noise + product) + rounded_steps() rounding
  [[nodiscard]] double total(const Parameters& set, KeyWeights weights) const;
};

/// Returns the precision of an FFT's reals. They are doubles, unless a plugin declares fewer bits.
/// On the 128-bit torus, TFHE-rs's are sums of two doubles.
inline int mantissa_bits(const Parameters& set) {
  const int full = set.torus_bits == kTorus128Bits ? 104 : 53;
  return set.declared.precision_bits == 0 ? full : std::min(full, set.declared.precision_bits);
}

/// Returns the factor on the variance of a step's error if that error is multiplied by X^a - 1. The
/// product is the difference of two independent coefficients, so the factor is 2. It is 0 at a = 0
/// and 4 at a = N, which also average 2.
inline double monomial_gain(const Parameters& set) { return set.rotates_after_product() ? 2 : 1; }

/// Returns the factor on the errors that come with a step's GGSWs, which are their noise and the
/// product's error. It is monomial_gain(), times 2 for a ternary small key, each of whose
/// coefficients takes one GGSW for 1 and one for -1.
inline double step_gain(const Parameters& set) {
  return monomial_gain(set) * (set.declared.ternary_small_key ? 2 : 1);
}

/// Returns the variance that one external product gains if every key word is rounded to a multiple
/// of 1 / Q, where Q is `modulus`. Each of the P products has a rounding of variance 1 / (12 Q^2).
/// Masks are rounded as well as bodies, so the secret key amplifies that:
///
///     P E[digit^2] (1 + w) / (12 Q^2)
double key_rounding(const Parameters& set, KeyWeights weights, double modulus);

/// Returns the number of 27-bit primes to whose product Q an integer bootstrap rounds the key. It
/// is two, unless that adds more than a sixteenth to the output's variance, and then three.
size_t integer_primes(const Parameters& set);
/// Returns a lower bound on Q, the product of that many primes of the integer bootstrap.
double integer_modulus(size_t primes);

/// Returns the number of steps whose rounding reaches the phase. An external product multiplies the
/// rounding by what the GGSW encrypts. In a classic step that is a key bit, so only w_s steps
/// count. A keybundle encrypts a power of X, so every multi-bit step counts.
double rounded_steps(const Parameters& set, KeyWeights weights);

/// Returns what an accumulator of 32-bit words adds to the variance of a bootstrap's output,
/// (S + 1) (1 + w) 2^-64 / 12.
double half_word_variance(const Parameters& set, KeyWeights weights);

/// Returns the variance that rounding the mask of a ciphertext under the large key adds to its
/// phase. The first term is w roundings. The second, as in TFHE-rs, is the variance over all keys
/// of the mean that ties give: that mean is w / 2q, and w has the variance k N / 4.
inline double mask_rounding(const Parameters& set, Decomposition decomposition,
                            KeyWeights weights) {
  return weights.large * rounding_variance(decomposition, set.torus_bits) +
         static_cast<double>(set.large_dimension()) / 16 * unit_squared(set.torus_bits);
}

/// Returns the most that the large key multiplies an error by, in any coefficient of a phase, if
/// all words of the mask share that error. A binary key adds it up w times. The signs of a ternary
/// key cancel as the steps of a random walk do, which leaves z sqrt(w), where z is the largest
/// z-score of N values.
double shift_gain(const Parameters& set, KeyWeights weights);

/// Returns the number of mask words that a keyswitch decomposes. That is all k N of them, unless
/// the large key begins with the small key, whose words are copied.
inline size_t switched_words(const Parameters& set) {
  return set.large_dimension() - (set.declared.shared_secret ? set.lwe_dimension : 0);
}

/// Returns the most that truncated digits move the phase in one step, and zero under other rules.
///
/// Truncation lowers every word by the same amount on average. A negacyclic product of such a
/// constant polynomial with the key adds, at coefficient j, the key's bits up to j, and subtracts
/// the rest. Along the polynomial the shift therefore grows evenly from -1 to 1 times the result,
/// and its mean square is a third of the result's square.
double truncation_shift(const Parameters& set, KeyWeights weights);

/// Returns how much more variance than its average a bootstrap key's noise may add in each step,
/// but for a false alarm. That is zero unless its Gaussian is so narrow that only a few of its
/// samples are not zero.
double rare_key_noise(const Parameters& set);

}  // namespace fhegpu::noise
