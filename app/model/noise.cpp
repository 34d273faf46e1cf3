#include "app/model/noise.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "app/model/step_noise.hpp"

namespace fhegpu {
namespace {

/// For each level, the share of a uniform digit's variance that a balanced digit has.
std::vector<double> balanced_digit_shares(Decomposition decomposition) {
  // A digit of half the base takes the sign that leaves the next one uniform below half the base.
  const double base = std::ldexp(1.0, decomposition.base_log);
  const double share_after_tie = (base - 1) * (base - 2) / 12 / digit_variance(decomposition);
  std::vector<double> shares(decomposition.levels);
  double after_tie = 0;
  for (double& share : shares) {
    share = std::lerp(1.0, share_after_tie, after_tie);
    after_tie = (1 - after_tie) / base;
  }
  return shares;
}

/// What a KeySwitch32 set adds by rounding the body to its modulus.
double body_rounding(const Parameters& set) {
  return (unit_squared(set.small_modulus_bits()) - unit_squared(kWordBits)) / 12;
}

/// Ties go up, so each rounding of the modulus switch is half a unit of its input too high.
double switch_rounding_mean(const Parameters& set) {
  return std::ldexp(0.5, -set.small_modulus_bits());
}

/// Centering adds half of every mask word's rounding to the body, and takes off half a step.
Moments centered_switch_moments(const Parameters& set, double ones, double word_variance) {
  const auto words = static_cast<double>(set.lwe_dimension);
  const double mean = switch_rounding_mean(set);
  Moments moments{(words / 2 - ones + 1) * mean - std::ldexp(0.5, -set.degree_bits()),
                  (1 + words / 4) * word_variance};
  if (set.small_modulus_bits() >= 32) return moments;

  // A narrower modulus leaves room for those halves in its 32-bit words. The body is then a
  // multiple of half a unit, so its rounding has half the mean and a little more variance.
  const double unit = unit_squared(set.small_modulus_bits());
  moments.mean -= mean / 2;
  moments.variance += unit / 16;
  if (set.lwe_dimension == 1) {
    // The parity of the only mask word's rounding decides whether the body can tie. The odd
    // roundings are the higher ones if the switch drops one bit, and else the lower ones.
    const bool drops_one_bit = set.small_modulus_bits() == set.degree_bits() + 1;
    moments.variance += (1 - 2 * ones) * (drops_one_bit ? -unit : unit) / 8;
  }
  return moments;
}

/// log2 of the chance that a normal error with this variance passes `distance` on one side.
double log2_tail(double distance, double variance) {
  const double z = distance / std::sqrt(variance) / std::numbers::sqrt2;
  // erfc underflows not far past this, where its asymptote is right to a thousandth of a bit.
  constexpr double kFarTail = 26;
  return z < kFarTail ? std::log2(std::erfc(z) / 2)
                      : -z * z * std::numbers::log2e - std::log2(2 * z / std::numbers::inv_sqrtpi);
}

/// The error at which a bootstrap reads the next plaintext's entry of its table.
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
  const std::vector<double> shares = balanced_digit_shares(decomposition);
  return std::accumulate(shares.begin(), shares.end(), 0.0) / decomposition.levels;
}

double bootstrap_variance(const Parameters& set, KeyWeights weights, Product product) {
  return StepVariances::formula(set, weights, product).total(set, weights);
}

double keyswitch_variance(const Parameters& set, KeyWeights weights) {
  const double row_variance = noise_variance(set.lwe_noise, set.small_modulus_bits());
  return static_cast<double>(set.keyswitch_rows()) * row_variance * digit_variance(set.keyswitch) +
         mask_rounding(set, set.keyswitch, weights) + body_rounding(set);
}

double keyswitch_variance(const KeyMaterial& keys) {
  const Parameters& set = keys.parameters();
  std::vector<Word> noise(set.keyswitch_rows());
  keys.keyswitch_noise(0, noise);
  const std::vector<double> shares = balanced_digit_shares(set.keyswitch);
  double squares = 0;
  for (size_t row = 0; row < noise.size(); ++row) {
    squares += std::pow(to_turns(noise[row]), 2) * shares[row % shares.size()];
  }
  return squares * digit_variance(set.keyswitch) +
         KeyWeights::of(keys.secrets()).large * rounding_variance(set.keyswitch) +
         body_rounding(set);
}

Moments modulus_switch_moments(const Parameters& set, const SecretKeys& keys) {
  // The body's rounding, less that of each step whose key bits are not all zero.
  double rotating_steps = 0;
  for (size_t step = 0; step < set.steps(); ++step) {
    const auto bits =
        std::span(keys.small).subspan(step * set.grouping_factor, set.grouping_factor);
    rotating_steps += std::ranges::count(bits, 1) > 0 ? 1 : 0;
  }
  const double variance =
      (unit_squared(set.degree_bits()) - unit_squared(set.small_modulus_bits())) / 12;
  if (set.modulus_switch == ModulusSwitch::kCentered) {
    return centered_switch_moments(set, rotating_steps, variance);
  }
  return {(1 - rotating_steps) * switch_rounding_mean(set), (1 + rotating_steps) * variance};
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
  return StepVariances::limit(set, weights, product).total(set, weights);
}

StageVariances StageVariances::predicted(const Parameters& set) {
  const KeyWeights weights = KeyWeights::average(set);
  return {bootstrap_variance(set, weights, Product::kFft), keyswitch_variance(set, weights),
          modulus_switch_variance(set)};
}

double log2_failure_probability(const Parameters& set, const StageVariances& variances) {
  const double gain = std::pow(set.max_noise_level, 2);
  // With the small key, outputs are keyswitched before they are summed.
  const double keyswitch_gain = set.key_choice == KeyChoice::kSmall ? gain : 1;
  const double variance =
      gain * variances.bootstrap + keyswitch_gain * variances.keyswitch + variances.modulus_switch;
  // Under a narrow KeySwitch32 modulus, the standard switch's ties move the error to one side.
  const double shift =
      set.modulus_switch == ModulusSwitch::kStandard
          ? std::abs(1 - KeyWeights::average(set).small) * switch_rounding_mean(set)
          : 0;
  const double near = log2_tail(failure_distance(set) - shift, variance);
  const double far = log2_tail(failure_distance(set) + shift, variance);
  return near + std::log2(1 + std::exp2(far - near));
}

bool half_words_are_enough(const Parameters& set) {
  const KeyWeights weights = KeyWeights::average(set);
  return half_word_variance(set, weights) < 0.01 * bootstrap_variance(set, weights, Product::kFft);
}

}  // namespace fhegpu
