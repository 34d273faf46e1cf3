#include "app/noise/steps.hpp"

#include <algorithm>
#include <array>

#include "app/noise/false_alarms.hpp"

namespace fhegpu::noise {
namespace {

double base_of(Decomposition decomposition) { return std::ldexp(1.0, decomposition.base_log); }

}  // namespace

double digit_mean(Decomposition decomposition) {
  if (decomposition.digits == Digits::kBalanced) return 0;
  return decomposition.digits == Digits::kUnsigned ? (base_of(decomposition) - 1) / 2 : -0.5;
}

double digit_mean_square(Decomposition decomposition) {
  const double base = base_of(decomposition);
  if (decomposition.digits == Digits::kUnsigned) return (base - 1) * (2 * base - 1) / 6;
  return (base * base + 2) / 12;
}

double largest_digit(Decomposition decomposition) {
  const double base = base_of(decomposition);
  return decomposition.digits == Digits::kUnsigned ? base - 1 : base / 2;
}

std::vector<double> tie_chances_below(Decomposition decomposition) {
  std::vector<double> chances(decomposition.levels);
  if (decomposition.digits != Digits::kBalanced) return chances;
  for (size_t level = 1; level < chances.size(); ++level) {
    chances[level] = (1 - chances[level - 1]) / base_of(decomposition);
  }
  return chances;
}

double digit_chance(Decomposition decomposition, double tie_chance, std::int64_t digit) {
  const double base = base_of(decomposition);
  const auto value = static_cast<double>(digit);
  if (decomposition.digits != Digits::kBalanced) {
    return std::abs(value - digit_mean(decomposition)) < base / 2 ? 1 / base : 0;
  }
  if (std::abs(value) > base / 2) return 0;
  if (std::abs(value) == base / 2) return (1 - tie_chance) / (2 * base);
  return (digit == 0 ? 1 + tie_chance : 1) / base;
}

double digit_variance(Decomposition decomposition, double tie_chance) {
  const double base = base_of(decomposition);
  if (decomposition.digits != Digits::kBalanced) return (base * base - 1) / 12;
  // After a tie, a digit is never half the base, and is zero twice as often. Each of the other
  // values, up to b / 2 - 1 in magnitude, keeps the chance 1 / b, which gives (b - 1) (b - 2) / 12.
  return std::lerp(digit_mean_square(decomposition), (base - 1) * (base - 2) / 12, tie_chance);
}

double mean_square_correction(Decomposition decomposition) {
  double sum = 0;
  for (const double tie_chance : tie_chances_below(decomposition)) {
    sum += digit_variance(decomposition, tie_chance) + std::pow(digit_mean(decomposition), 2);
  }
  return sum / decomposition.levels / digit_mean_square(decomposition);
}

double rounding_mean(Decomposition decomposition, int torus_bits) {
  const double dropped =
      decomposition.digits == Digits::kTruncated ? unit_of(decomposition.bits()) : 0;
  return (unit_of(torus_bits) - dropped) / 2;
}

namespace {

/// Returns the variance that an FFT's errors add to the phase in one step. The main term is
/// TFHE-rs's empirical fit, whose constants (c, x, y) depend on the grouping factor `grouping`:
///
///     c u^2 b^2 R^x (k N)^y N        where u = 2^-mantissa_bits
///
/// The fit is for an average key. The errors reach the phase through the key's bits, so it is
/// scaled by w / (k N / 2) here.
double fft_variance(const Parameters& set, KeyWeights weights, size_t grouping) {
  struct Fit {
    double factor;
    double rows_exponent;
    double dimension_exponent;
  };
  constexpr std::array<Fit, 4> kFits{{{0.00705, 1.01827, 1.22003},
                                      {0.0022, 1.04148, 1.94548},
                                      {0.00492, 1.0111, 1.90722},
                                      {0.00855, 1.00715, 1.90759}}};
  const Fit& fit = kFits.at(grouping - 1);
  const auto rows = static_cast<double>(set.ggsw_rows());
  const auto size = static_cast<double>(set.polynomial_size);
  // `digits` stands for u^2 b^2. The fit takes the digits' variance as b^2 / 12, which is too
  // little for digits of very few bits, so b^2 is replaced by 12 E[digit^2].
  const double digits = 12 * digit_mean_square(set.pbs) * unit_squared(mantissa_bits(set));
  const double fitted = fit.factor * digits * std::pow(rows, fit.rows_exponent) *
                        std::pow(set.large_dimension(), fit.dimension_exponent) * size /
                        (static_cast<double>(set.large_dimension()) / 2);

  // The fit was made for GGSWs of a few rows. Adding each further row's product rounds twice, and
  // the partial sum has half the result's variance on average. So each further row adds one
  // rounding of the whole result, whose variance is P E[digit^2] / 12.
  constexpr double kFittedRows = 8;
  constexpr double kMeanRoundingVariance = 0.18;  // One rounding's relative variance, over u^2.
  const double terms = grouping > 1 ? static_cast<double>(set.ggsws_per_step()) : 1;
  const double summing = std::max(0.0, rows - kFittedRows) * kMeanRoundingVariance * terms * rows *
                         size * digits / 144;
  return (fitted + summing) * weights.large;
}

/// Returns the most that rounding the key to two primes may add to one step: that step's share of a
/// sixteenth of an exact bootstrap's output variance.
double allowed_key_rounding(const Parameters& set, KeyWeights weights) {
  return StepVariances::formula(set, weights, Product::kExact).total(set, weights) /
         static_cast<double>(16 * set.steps());
}

/// Returns P, the number of the key's noise samples that enter one coefficient in one step.
size_t noise_samples(const Parameters& set) {
  return set.ggsws_per_step() * set.ggsw_rows() * set.polynomial_size;
}

/// Returns the variance that the key's noise adds in one step, if one sample has `sample_variance`.
double key_noise_of_step(const Parameters& set, double sample_variance) {
  return step_gain(set) * static_cast<double>(noise_samples(set)) * sample_variance *
         digit_mean_square(set.pbs);
}

/// Returns the variance that an inexact polynomial product adds to the phase in one step.
double product_variance(const Parameters& set, KeyWeights weights, Product product) {
  if (product == Product::kExact) return 0;
  if (product == Product::kInteger)
    return step_gain(set) * key_rounding(set, weights, integer_modulus(integer_primes(set)));
  return step_gain(set) * fft_variance(set, weights, set.grouping_factor);
}

/// Returns the variances of a multi-bit FFT step, with the FFT's error taken as 2T times a classic
/// step's. A keybundle has T times the variance of one GGSW, and forming it rounds at most as often
/// as the rest of the step, which gives the 2. TFHE-rs's own multi-bit fit is so generous that a
/// limit from it would hide a biased rounding.
StepVariances from_classic_fit(const Parameters& set, KeyWeights weights) {
  StepVariances step = StepVariances::formula(set, weights, Product::kExact);
  step.product = 2 * static_cast<double>(set.ggsws_per_step()) * fft_variance(set, weights, 1);
  return step;
}

/// Returns the step's variances times `slack`, with the most noise that its key may have drawn.
StepVariances with_slack(double slack, const Parameters& set, const StepVariances& step) {
  return {slack * (step.key_noise + rare_key_noise(set)), slack * step.rounding,
          slack * step.product};
}

}  // namespace

StepVariances StepVariances::formula(const Parameters& set, KeyWeights weights, Product product) {
  // The rounding's three terms are the mask's, the body's, and the mean square of truncation's
  // shift. With the monomial after the product, the steps' shifts cancel, as limits.cpp explains.
  const double shift = set.rotates_after_product() ? 0 : truncation_shift(set, weights);
  return {.key_noise = key_noise_of_step(set, noise_variance(set.glwe_noise, set.torus_bits)),
          .rounding = monomial_gain(set) * (mask_rounding(set, set.pbs, weights) +
                                            rounding_variance(set.pbs, set.torus_bits)) +
                      shift * shift / 3,
          .product = product_variance(set, weights, product)};
}

StepVariances StepVariances::expected(const Parameters& set, KeyWeights weights, Product product) {
  StepVariances step = formula(set, weights, product);
  if (set.multi_bit() && product == Product::kFft)
    step.product = std::min(step.product, from_classic_fit(set, weights).product);
  return step;
}

StepVariances StepVariances::limit(const Parameters& set, KeyWeights weights, Product product,
                                   bool black_box) {
  constexpr double kMultiBitSlack = 1.5;
  const StepVariances by_formula =
      with_slack(black_box ? kBlackBoxSlack : kFormulaSlack, set, formula(set, weights, product));
  if (!set.multi_bit() || product != Product::kFft || black_box) return by_formula;
  return std::ranges::min(by_formula,
                          with_slack(kMultiBitSlack, set, from_classic_fit(set, weights)), {},
                          [&](const StepVariances& step) { return step.total(set, weights); });
}

double StepVariances::total(const Parameters& set, KeyWeights weights) const {
  return static_cast<double>(set.steps()) * (key_noise + product) +
         rounded_steps(set, weights) * rounding;
}

double rare_key_noise(const Parameters& set) {
  const size_t samples = set.steps() * noise_samples(set);
  return key_noise_of_step(set, bounding_noise_variance(set.glwe_noise, set.torus_bits, samples) -
                                    noise_variance(set.glwe_noise, set.torus_bits));
}

double key_rounding(const Parameters& set, KeyWeights weights, double modulus) {
  return static_cast<double>(noise_samples(set)) * digit_mean_square(set.pbs) *
         (1 + weights.large) / (12 * modulus * modulus);
}

double integer_modulus(size_t primes) {
  // Each prime is within 0.2% of 2^27.
  return std::pow(0.998 * 0x1p27, primes);
}

size_t integer_primes(const Parameters& set) {
  const KeyWeights weights = KeyWeights::average(set);
  return key_rounding(set, weights, integer_modulus(2)) <= allowed_key_rounding(set, weights) ? 2
                                                                                              : 3;
}

double shift_gain(const Parameters& set, KeyWeights weights) {
  const Declarations& keys = set.declared;
  if (!keys.ternary_large_key) return weights.large;
  const double binary_part = keys.shared_secret && !keys.ternary_small_key ? weights.small : 0;
  const double walk = largest_z_score(set.polynomial_size) * std::sqrt(weights.large - binary_part);
  return std::min(weights.large, binary_part + walk);
}

double truncation_shift(const Parameters& set, KeyWeights weights) {
  if (set.pbs.digits != Digits::kTruncated) return 0;
  return (1 + shift_gain(set, weights)) * -rounding_mean(set.pbs, set.torus_bits);
}

double rounded_steps(const Parameters& set, KeyWeights weights) {
  return set.multi_bit() ? static_cast<double>(set.steps()) : weights.small;
}

double half_word_variance(const Parameters& set, KeyWeights weights) {
  // The table is rounded once, and then each step's product.
  return step_gain(set) * static_cast<double>(set.steps() + 1) * (1 + weights.large) *
         unit_squared(32) / 12;
}

}  // namespace fhegpu::noise
