#include "app/model/noise.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

namespace fhegpu {
namespace {

constexpr double kMultiBitSlack = 1.5;

/// The square of one unit of a modulus of 2^bits.
double unit_squared(int bits) { return std::ldexp(1.0, -2 * bits); }

double digit_variance(Decomposition decomposition) {
  return (std::ldexp(1.0, 2 * decomposition.base_log) + 2) / 12;
}

/// What rounding a mask of the large key to the decomposition's bits adds to its phase.
double mask_rounding(const Parameters& set, Decomposition decomposition, KeyWeights weights) {
  const double q = unit_squared(kWordBits);
  return weights.large * (unit_squared(decomposition.bits()) - q) / 12 +
         static_cast<double>(set.large_dimension()) * q / 16;
}

/// TFHE-rs's fit of the error that its FFT adds in one step, for a grouping factor.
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
  constexpr int kMantissaBits = 53;
  const Fit& fit = kFits.at(grouping - 1);
  const auto rows = static_cast<double>(set.ggsw_rows());
  const auto size = static_cast<double>(set.polynomial_size);
  // The fit takes the digits' variance as base^2 / 12, which is too little for the narrowest.
  const double digits = 12 * digit_variance(set.pbs) * unit_squared(kMantissaBits);
  const double fitted = fit.factor * digits * std::pow(rows, fit.rows_exponent) *
                        std::pow(set.large_dimension(), fit.dimension_exponent) * size /
                        KeyWeights::average(set).large;

  // It is also made for a few rows. Each further one rounds a sum of half the result's variance
  // twice.
  constexpr double kFittedRows = 8;
  constexpr double kMeanRoundingVariance = 0.18;  // Of one rounding, in units of 2^-106.
  const double terms = grouping > 1 ? static_cast<double>(set.ggsws_per_step()) : 1;
  const double summing = std::max(0.0, rows - kFittedRows) * kMeanRoundingVariance * terms * rows *
                         size * digits / 144;
  return (fitted + summing) * weights.large;
}

double variance_with(const Parameters& set, KeyWeights weights, double fft_per_step) {
  const double key_noise = static_cast<double>(set.ggsw_rows() * set.polynomial_size) *
                           noise_variance(set.glwe_noise, kWordBits) * digit_variance(set.pbs);
  const double rounding = mask_rounding(set, set.pbs, weights) +
                          (unit_squared(set.pbs.bits()) - unit_squared(kWordBits)) / 12;
  const auto steps = static_cast<double>(set.steps());
  // A classic step's rounding counts only if its key bit is set.
  const double rounded_steps = set.multi_bit() ? steps : weights.small;
  return static_cast<double>(set.ggsw_count()) * key_noise + rounded_steps * rounding +
         steps * fft_per_step;
}

/// `squares` is the sum of the squared noise of the key's rows.
double keyswitch_variance_with(const Parameters& set, KeyWeights weights, double squares) {
  return squares * digit_variance(set.keyswitch) + mask_rounding(set, set.keyswitch, weights) +
         (unit_squared(set.small_modulus_bits()) - unit_squared(kWordBits)) / 12;
}

double failure_distance(const Parameters& set) {
  return 0.25 / static_cast<double>(set.plaintext_modulus());
}

}  // namespace

double noise_variance(const NoiseDistribution& noise, int modulus_bits) {
  if (const auto* gaussian = std::get_if<Gaussian>(&noise)) {
    // Samples are rounded to the modulus, which shows when they are only a few units wide.
    const double rounding = gaussian->deviation > 0 ? unit_squared(modulus_bits) / 12 : 0;
    return gaussian->deviation * gaussian->deviation + rounding;
  }
  const int bound = std::get<TUniform>(noise).bound_log2;
  return (std::ldexp(1.0, 2 * bound + 1) + 1) / 6 * unit_squared(modulus_bits);
}

KeyWeights KeyWeights::average(const Parameters& set) {
  return {static_cast<double>(set.large_dimension()) / 2,
          static_cast<double>(set.lwe_dimension) / 2};
}

KeyWeights KeyWeights::of(const SecretKeys& keys) {
  const auto weight = [](const std::vector<Word>& bits) {
    return static_cast<double>(std::accumulate(bits.begin(), bits.end(), Word{0}));
  };
  return {weight(keys.large), weight(keys.small)};
}

double balanced_digit_share(Decomposition decomposition) {
  // A digit of half the base takes the sign that leaves the next one uniform below half the base.
  const double base = std::ldexp(1.0, decomposition.base_log);
  const double share_after_tie = (base - 1) * (base - 2) / 12 / digit_variance(decomposition);
  double after_tie = 0;
  double sum = 0;
  for (int level = 0; level < decomposition.levels; ++level) {
    sum += std::lerp(1.0, share_after_tie, after_tie);
    after_tie = (1 - after_tie) / base;
  }
  return sum / decomposition.levels;
}

double bootstrap_variance(const Parameters& set, KeyWeights weights, Product product) {
  const bool fft = product == Product::kFft;
  return variance_with(set, weights, fft ? fft_variance(set, weights, set.grouping_factor) : 0);
}

double keyswitch_variance(const Parameters& set, KeyWeights weights) {
  const double row_variance = noise_variance(set.lwe_noise, set.small_modulus_bits());
  return keyswitch_variance_with(set, weights,
                                 static_cast<double>(set.keyswitch_rows()) * row_variance);
}

double keyswitch_variance(const KeySource& keys) {
  std::vector<Word> samples(keys.parameters().keyswitch_rows());
  keys.keyswitch_noise(0, samples);
  double squares = 0;
  for (const Word sample : samples) squares += std::pow(to_turns(sample), 2);
  return keyswitch_variance_with(keys.parameters(), KeyWeights::of(keys.secrets()),
                                 squares * balanced_digit_share(keys.parameters().keyswitch));
}

Moments modulus_switch_moments(const Parameters& set, const SecretKeys& keys) {
  // The body's rounding, less that of each step whose key bits are not all zero.
  double rounded_steps = 0;
  for (size_t step = 0; step < set.steps(); ++step) {
    const auto bits =
        std::span(keys.small).subspan(step * set.grouping_factor, set.grouping_factor);
    rounded_steps += std::ranges::count(bits, 1) > 0 ? 1 : 0;
  }
  // Ties go up, so each rounding is half a unit of the input's modulus too high.
  const double mean = std::ldexp(0.5, -set.small_modulus_bits());
  const double variance =
      (unit_squared(set.degree_bits()) - unit_squared(set.small_modulus_bits())) / 12;
  if (set.modulus_switch == ModulusSwitch::kStandard) {
    return {(1 - rounded_steps) * mean, (1 + rounded_steps) * variance};
  }
  // Centering adds half of every mask word's rounding, and takes off half a step.
  const auto steps = static_cast<double>(set.steps());
  return {(steps / 2 - rounded_steps) * mean - std::ldexp(0.5, -set.degree_bits()),
          (1 + steps / 4) * variance};
}

double modulus_switch_variance(const Parameters& set) {
  const double w = unit_squared(set.degree_bits());
  const double q = unit_squared(set.small_modulus_bits());
  const auto steps = static_cast<double>(set.steps());
  if (set.multi_bit()) {
    const double one_term = 1 / static_cast<double>(set.ggsws_per_step());
    return steps * (1 - one_term) * ((w - q) / 12 + one_term * q / 4) + (w - q) / 12;
  }
  if (set.modulus_switch == ModulusSwitch::kCentered) return steps * (w / 48 + q / 24);
  return steps * (w / 24 + q / 48) + (w - q) / 12;
}

double bootstrap_variance_limit(const Parameters& set, KeyWeights weights, Product product) {
  const double limit = kFormulaSlack * bootstrap_variance(set, weights, product);
  if (!set.multi_bit() || product == Product::kExact) return limit;
  // The multi-bit fit is so generous that it would hide a biased rounding.
  const double fft = 2 * static_cast<double>(set.ggsws_per_step()) * fft_variance(set, weights, 1);
  return std::min(limit, kMultiBitSlack * variance_with(set, weights, fft));
}

StageVariances StageVariances::predicted(const Parameters& set) {
  const KeyWeights weights = KeyWeights::average(set);
  return {bootstrap_variance(set, weights, Product::kFft), keyswitch_variance(set, weights),
          modulus_switch_variance(set)};
}

double log2_failure_probability(const Parameters& set, const StageVariances& variances) {
  const auto norm = static_cast<double>(set.max_noise_level);
  const double variance =
      norm * norm * variances.bootstrap + variances.keyswitch + variances.modulus_switch;
  const double z = failure_distance(set) / std::sqrt(variance) / std::numbers::sqrt2;
  // erfc underflows not far past this, where its asymptote is right to a thousandth of a bit.
  constexpr double kFarTail = 26;
  return z < kFarTail ? std::log2(std::erfc(z))
                      : -z * z * std::numbers::log2e - std::log2(z / std::numbers::inv_sqrtpi);
}

bool fft_drowns_message(const Parameters& set) {
  constexpr double kSafeDeviations = 8;
  const KeyWeights weights = KeyWeights::average(set);
  const double with_fft = bootstrap_variance_limit(set, weights, Product::kFft);
  return kSafeDeviations * std::sqrt(with_fft) > failure_distance(set) &&
         with_fft > 2 * bootstrap_variance_limit(set, weights, Product::kExact);
}

bool half_words_are_enough(const Parameters& set) {
  const KeyWeights weights = KeyWeights::average(set);
  const double added =
      static_cast<double>(set.steps()) * (1 + weights.large) * unit_squared(32) / 12;
  return added < 0.01 * bootstrap_variance(set, weights, Product::kFft);
}

}  // namespace fhegpu
