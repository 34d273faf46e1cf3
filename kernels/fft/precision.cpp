// The derivations of the bounds in precision.hpp, whose notation this file uses. They build on five
// quantities, each of which has a function below:
//
//     D       the sum of the squared digits in one coefficient    digit_squares_per_step()
//     rho     the FFT's error variance over the product's         relative_fft_variance()
//     G       the variance of a phase over that of one word       key_gain()
//     V_own   an output's variance with exact products            own_variance()
//     V_fft   the variance that an FFT in doubles adds to it      fft_variance()
//
// Secret keys are taken to be average ones, with as many ones as zeros.

#include "kernels/fft/precision.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/core/error.hpp"
#include "kernels/ntt/tables.hpp"

namespace fhegpu::kernels::fft {
namespace {

/// P = R T N: the number of products of a digit and a key word that are summed in one coefficient
/// of one step. Each of the R rows and T terms gives a product of two polynomials, and a
/// coefficient of such a product is a sum of N products of numbers.
double products_per_step(const BootstrapShape& shape) {
  return static_cast<double>(shape.rows()) * shape.terms() * shape.polynomial_size;
}

/// rho: a bound on the variance of the FFT's error in an external product, as a fraction of the
/// variance of the product itself.
///
/// Rounding to a double has a relative error of at most u = 2^-53, and the model charges u^2 for
/// each layer of operations that the values pass through. A stage of an FFT scales the values and
/// their earlier errors alike, so these relative variances simply add up:
///
///     rho = u^2 (3 log2(N/2) + R + T + 4)
///
/// The three transforms, of the digits, of the key and back, have log2(N/2) stages each. The sums
/// over the rows and over the terms take R and T additions. The 4 is an allowance for the rest,
/// such as the complex multiplications. A key that is transformed in fixed point (precise_fft.hpp)
/// has less error than is charged for it here.
double relative_fft_variance(const BootstrapShape& shape) {
  return 0x1p-106 * (3.0 * exact_log2(shape.slots()) + shape.rows() + shape.terms() + 4);
}

/// D = P 2^(2B) / 12: the expected sum of the squares of the P digits in one coefficient, each
/// uniform over 2^B values. If every key word carries an independent value of variance v, be it the
/// word itself, its noise or a rounding error, that gives the coefficient a variance of D v.
double digit_squares_per_step(const BootstrapShape& shape) {
  return products_per_step(shape) * std::ldexp(1.0, 2 * shape.pbs.base_log) / 12;
}

/// G = 1 + k N / 2: the variance of the error in a phase, if every word of the ciphertext has an
/// independent error of variance 1. The phase is the body less the sum of k N mask words times
/// their key bits, so it takes the error of the body and those of half of the mask words.
double key_gain(const BootstrapShape& shape) { return 1 + shape.large_dimension() / 2.0; }

/// c 2^(-2Bl) / 12: the variance that the gadget decomposition adds to one word in one step, by
/// rounding it to a multiple of 2^(-Bl). The error is multiplied by what the GGSW encrypts. In a
/// classic step that is a key bit, which is 0 half of the time, so c = 1/2. A keybundle encrypts a
/// monomial, so c = 1.
double rounding_variance(const BootstrapShape& shape) {
  return (shape.multi_bit() ? 1 : 0.5) * std::ldexp(1.0, -2 * shape.pbs.bits()) / 12;
}

/// V_own: the variance of the error in an output's phase if every product is exact. This is the
/// noise that the parameter set itself causes, and the yardstick for what the arithmetic may add.
///
///     V_own = S (D sigma^2 + c G 2^(-2Bl) / 12)
///
/// The first term is the noise of the key's rows, of deviation sigma, times the digits. It is an
/// error of the phase already, so G does not apply. The second is the gadget decomposition's.
double own_variance(const ParameterSet& set) {
  const BootstrapShape& shape = set.bootstrap;
  return shape.steps() * (digit_squares_per_step(shape) * std::pow(set.glwe_noise_deviation, 2) +
                          key_gain(shape) * rounding_variance(shape));
}

/// V_fft: the variance that an FFT in doubles adds to an output's phase. With e for
/// typical_product_error(), a step adds an error of variance e^2 to every word, and so G e^2 to the
/// phase. The first step is far worse than the others, and counts as F further ones:
///
///     V_fft = (S + F key_factor^2) G e^2        F = 3 / (k + 1) * N / 6
///
/// The first step decomposes a lookup table, whose digits are not random. That gives F two factors:
///
/// - 3 / (k + 1) compares the sum of the squared digits with D. A table has no mask, so only one of
///   the k + 1 polynomials has digits. But they may all be 2^(B-1), whose square is three times the
///   mean square of a uniform digit.
/// - N / 6 compares the key's gain with G. A table repeats its values along the polynomial, so its
///   spectrum, and with it the FFT's error, lies at the lowest frequencies. There the spectrum of a
///   binary key is largest too, since its bits average 1/2. Take a polynomial whose coefficients
///   are all equal. At the roots exp(+-i pi m / N), for small odd m, it has the share 8 / (pi m)^2
///   of its energy, and a key polynomial has the squared magnitude (N / (pi m))^2. The gain is the
///   sum over odd m of the share times that magnitude: (8 N^2 / pi^4) (pi^4 / 96) = N^2 / 12.
///   Errors that are spread over all frequencies have the gain N / 2, so the ratio is N / 6.
///
/// `key_factor` is the deviation of the first step's error under the key at hand, over that under
/// an average key.
double fft_variance(const BootstrapShape& shape, double key_factor = 1) {
  const double per_step = std::pow(typical_product_error(shape), 2) * key_gain(shape);
  const double first_step_gain = 3.0 / shape.glwe_size * shape.polynomial_size / 6;
  return (shape.steps() + first_step_gain * key_factor * key_factor) * per_step;
}

/// The largest error with which a phase still decrypts to its message: half of the distance
/// 2^-plaintext_bits between neighbouring plaintexts.
double decryption_margin(const ParameterSet& set) {
  return std::ldexp(1.0, -set.plaintext_bits - 1);
}

}  // namespace

// A limb of b bits is uniform over 2^b values, and a digit is at most 2^(B-1) in magnitude. So the
// sum of P products has a deviation of at most sqrt(P) 2^(B-1) 2^b / sqrt(12), and the FFT's error
// is at most sqrt(rho) times that.
double limb_product_error(const BootstrapShape& shape, Limbs limbs) {
  const double largest_digit = std::ldexp(1.0, shape.pbs.base_log - 1);
  const double limb_deviation = std::ldexp(1.0, limbs.bits) / std::sqrt(12.0);
  return std::sqrt(relative_fft_variance(shape) * products_per_step(shape)) * largest_digit *
         limb_deviation;
}

// Key values of variance 1/12 give a product of variance D / 12. The FFT's error has on average
// 0.36 rho of that variance, so e = sqrt(0.36 rho D / 12).
double typical_product_error(const BootstrapShape& shape) {
  // rho charges u^2 for a stage. In fact a stage rounds each value twice, in shear() and in
  // butterfly(), and a rounding has a mean relative variance of 0.18 u^2: for a significand m from
  // 1 to 2 the error is uniform over a relative width of 2u / m, which gives u^2 / (3 m^2), and
  // with log(m) uniform the mean of 1 / m^2 is 3 / (8 ln 2) = 0.54.
  constexpr double kMeanShareOfBound = 2 * 0.18;
  return std::sqrt(kMeanShareOfBound * relative_fft_variance(shape) *
                   digit_squares_per_step(shape) / 12);
}

// The mean has the share (1/4) / (2^(2B) / 12) of the digits' energy. It is a polynomial whose
// coefficients are all equal, so the key amplifies its share of the FFT's error N / 6 times more
// than the rest; see fft_variance().
bool tolerates_digit_mean(const BootstrapShape& shape) {
  const double error = std::pow(typical_product_error(shape), 2);
  const double share = std::ldexp(3.0, -2 * shape.pbs.base_log);
  return error * share * shape.polynomial_size / 6 <= (error + rounding_variance(shape)) / 16;
}

Limbs key_limbs(const BootstrapShape& shape, bool exact) {
  // A normal error passes 16 deviations with a probability below 2^-188.
  constexpr double kMargin = 16;
  if (!exact && shape.pbs.base_log <= kWidestFftDigit) return {};
  // These counts give limbs of 32, 22, 16, 13, 11, 10, 8, 6 and 4 bits.
  for (const u32 count : {2, 3, 4, 5, 6, 7, 8, 11, 16}) {
    if (exact && kMargin * limb_product_error(shape, Limbs::of(count)) <= 0.5) {
      return Limbs::of(count);
    }
  }
  throw NoKernel("bootstrap digits of ", shape.pbs.base_log, " bits are too wide for ",
                 exact ? "an exact product" : "an FFT", " in doubles");
}

bool can_carry(const ParameterSet& set) {
  if (set.bootstrap.pbs.base_log > kWidestFftDigit) return false;
  if (fft_variance(set.bootstrap) <= own_variance(set)) return true;
  // The first step's error does not average out: it is in proportion to only a few values of the
  // bootstrap key, those of its first spectra at the lowest frequencies. Even a single complex
  // normal value passes 5 times its root mean square only with probability exp(-25), about 10^-11.
  // With a few such values, a factor of 5 still covers all but one key in 10^9. An output must
  // decrypt even under such a key.
  constexpr double kRareKeyFactor = 5;
  // A normal error passes 8 deviations about once in 10^15 times.
  constexpr double kSafeDeviations = 8;
  return kSafeDeviations * std::sqrt(fft_variance(set.bootstrap, kRareKeyFactor)) <=
         decryption_margin(set);
}

bool is_harmless(const ParameterSet& set) {
  if (!can_carry(set)) return false;
  const double error = fft_variance(set.bootstrap);
  if (error <= own_variance(set)) return true;
  // Outputs are summed with integer weights before the next bootstrap, which multiplies the
  // deviation of their error by the 2-norm of the weights.
  const auto norm = static_cast<double>(set.max_noise_level);
  // A set with a failure probability of 2^-128 has about 13 deviations of its whole error within
  // the decryption margin. With twice as many, the FFT gets at most a quarter of that variance.
  constexpr double kHarmlessDeviations = 2 * 13;
  return kHarmlessDeviations * norm * std::sqrt(error) <= decryption_margin(set);
}

u32 integer_primes(const ParameterSet& set) {
  const BootstrapShape& shape = set.bootstrap;
  const double modulus = static_cast<double>(ntt::kPrimes[0]) * ntt::kPrimes[1];
  // Rounding a key word to a multiple of 1 / Q gives it an error of variance 1 / (12 Q^2), which
  // the digits multiply by D in each of S steps. Unlike the key's own noise, this error is in the
  // masks too, so the secret key amplifies it by G.
  const double rounding =
      shape.steps() * digit_squares_per_step(shape) * key_gain(shape) / (12 * modulus * modulus);
  return rounding <= own_variance(set) / 16 ? 2 : ntt::kMostPrimes;
}

namespace {

/// The number of deviations of the FFT's error that fit in 1/2, for random digits and an integer
/// limb of `limb_bits` bits. An error beyond 1/2 rounds the product to the wrong integer.
double deviations_to_wrong_rounding(const BootstrapShape& shape, int limb_bits) {
  return 0.5 / std::ldexp(typical_product_error(shape), limb_bits);
}

}  // namespace

Limbs128 limbs_128(const BootstrapShape& shape) {
  // The margin is that of key_limbs(), but for random digits instead of the largest ones.
  constexpr double kMargin = 16;
  // The product with the low limb has a double's precision of 53 bits, relative to that limb. If
  // the exact limbs above it cover at least 53 bits, the precision relative to the whole word is at
  // least 106 bits, where a pair of doubles has 104.
  constexpr int kExactBits = 53;
  for (int bits = kExactBits; bits >= 4; --bits) {
    if (deviations_to_wrong_rounding(shape, bits) >= kMargin)
      return {static_cast<u32>(ceil_div(kExactBits, bits)), bits};
  }
  throw NoKernel("squashing digits of ", shape.pbs.base_log, " bits are too wide for doubles");
}

double log2_wrong_rounding(const BootstrapShape& shape, Limbs128 limbs) {
  // Each step rounds (k + 1) N coefficients for each exact limb. The chance that any of these
  // roundings is wrong is at most their number times the chance for one.
  const double roundings = static_cast<double>(shape.steps()) * limbs.exact * shape.glwe_words();
  // For a large z, a normal error passes z deviations, on either side, with a probability just
  // below 2 pdf(z) / z = sqrt(2 / pi) exp(-z^2 / 2) / z. The logarithm is taken factor by factor,
  // since the exponential could underflow.
  const double z = deviations_to_wrong_rounding(shape, limbs.bits);
  return std::log2(roundings * std::sqrt(2 / std::numbers::pi) / z) -
         z * z / 2 * std::numbers::log2e;
}

}  // namespace fhegpu::kernels::fft
