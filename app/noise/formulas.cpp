#include "app/noise/formulas.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "app/noise/drift.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/noise/steps.hpp"

namespace fhegpu::noise {
namespace {

/// A chance below this counts as zero: no key has so many noise samples that such an event occurs.
constexpr double kNever = 0x1p-80;

/// Returns the standard deviation in units, if the noise is a Gaussian narrower than one.
std::optional<double> narrow_deviation(const NoiseDistribution& noise, int modulus_bits) {
  const auto* gaussian = std::get_if<Gaussian>(&noise);
  if (gaussian == nullptr || gaussian->deviation >= unit_of(modulus_bits)) return {};
  return gaussian->deviation / unit_of(modulus_bits);
}

/// Returns the chance that a Gaussian sample rounds to `magnitude` units or more, with either sign.
/// `deviation` is in units.
double chance_to_reach(int magnitude, double deviation) {
  if (deviation == 0) return 0;
  const double chance = std::erfc((magnitude - 0.5) / deviation / std::numbers::sqrt2);
  return chance < kNever ? 0 : chance;
}

/// Returns the moments of what one digit adds to a keyswitch's error. The digit is random, but the
/// key is fixed: `noise` has the noise of the digit's rows. With one row of noise e, the error is
/// -digit e. With a row for each magnitude, a positive digit subtracts that row's noise, and a
/// negative one adds it. `tie_chance` is the level's entry of tie_chances_below().
Moments digit_error(const Parameters& set, double tie_chance, std::span<const Word> noise) {
  if (!set.keyswitch.row_per_digit) {
    const double row = to_turns(noise[0]);
    return {-digit_mean(set.keyswitch) * row,
            digit_variance(set.keyswitch, tie_chance) * row * row};
  }
  double mean = 0;
  double mean_square = 0;
  for (std::int64_t magnitude = 1; magnitude <= std::ssize(noise); ++magnitude) {
    const double row = to_turns(noise[magnitude - 1]);
    const double subtracted = digit_chance(set.keyswitch, tie_chance, magnitude);
    const double added = digit_chance(set.keyswitch, tie_chance, -magnitude);
    mean += (added - subtracted) * row;
    mean_square += (added + subtracted) * row * row;
  }
  return {mean, mean_square - mean * mean};
}

/// Returns the set with its Gaussians narrowed so that they have the stated deviation after they
/// are rounded. TFHE-rs's figures for the 32-bit torus leave that rounding out, where it adds up to
/// 0.5%, and predictions are to agree with those figures.
Parameters as_stated(Parameters set) {
  const double rounding = unit_squared(set.torus_bits) / 12;
  for (NoiseDistribution* noise : {&set.lwe_noise, &set.glwe_noise}) {
    auto* const gaussian = std::get_if<Gaussian>(noise);
    if (gaussian == nullptr || gaussian->deviation < unit_of(set.torus_bits)) continue;
    gaussian->deviation = std::sqrt(gaussian->deviation * gaussian->deviation - rounding);
  }
  return set;
}

/// Returns the variance that a KeySwitch32 set adds by rounding the body to its smaller modulus. It
/// is zero if the keyswitch keeps the modulus.
double body_rounding(const Parameters& set) {
  return (unit_squared(set.small_modulus_bits()) - unit_squared(set.torus_bits)) / 12;
}

/// Returns the mean error of one rounding in the modulus switch. Ties round upward, so it is half a
/// unit of the input. A switch that truncates is lower than that by half of 1 / 2N.
double switch_rounding_mean(const Parameters& set) {
  const bool truncates = set.modulus_switch == ModulusSwitch::kTruncated;
  return (unit_of(set.small_modulus_bits()) - (truncates ? unit_of(set.degree_bits()) : 0)) / 2;
}

/// Returns the mean error of a switch that does not correct the body: the body's rounding, less
/// `roundings` of the mask's. A body that alone is truncated is lower by half of 1 / 2N.
double plain_switch_mean(const Parameters& set, double roundings) {
  const bool lowers_body = set.modulus_switch == ModulusSwitch::kBodyTruncated;
  return (1 - roundings) * switch_rounding_mean(set) -
         (lowers_body ? unit_of(set.degree_bits()) / 2 : 0);
}

/// Returns the share of a secret key's coefficients that are not zero, on average.
double density_of(bool is_ternary, size_t block) {
  return is_ternary ? 2.0 / 3 : 1 / static_cast<double>(block + 1);
}

/// Returns the root mean square, over all keys, of the sum of a key that has this weight. The signs
/// of a ternary key cancel.
double typical_sum(double weight, bool is_ternary) {
  return is_ternary ? std::sqrt(weight) : weight;
}

/// Returns the weight of the part of the large key whose mask words a keyswitch copies.
double copied_weight(const Parameters& set, KeyWeights weights) {
  return set.declared.shared_secret ? weights.small : 0;
}

/// Returns the moments of a centered or compensated switch's error. With the rounding e_i of mask
/// word i, its key bit s_i, and the rounding e of the body,
///
///     error = e + sum of (1/2 - s_i) e_i
///
/// Every factor is 1/2 or -1/2, so the variance is 1 + n / 4 times `word_variance`, that of one
/// rounding. The mean is 1 + n / 2 - ones times that of one rounding, where `ones` is the small
/// key's sum. Centering also subtracts half of 1 / 2N. Each -1 of a ternary key has the factor 3/2,
/// which adds the variance of two more roundings.
Moments corrected_switch_moments(const Parameters& set, const SecretKeys& keys,
                                 double word_variance) {
  const double ones = sum_of_key(keys.small);
  const auto negatives = static_cast<double>(std::ranges::count(keys.small, ~Word{0}));
  const auto words = static_cast<double>(set.lwe_dimension);
  const double mean = switch_rounding_mean(set);
  const bool centered = set.modulus_switch == ModulusSwitch::kCentered;
  Moments moments{(words / 2 - ones + 1) * mean - (centered ? unit_of(set.degree_bits()) / 2 : 0),
                  (1 + words / 4 + 2 * negatives) * word_variance};
  if (set.small_modulus_bits() == set.small_word_bits()) return moments;

  // A modulus that is narrower than its words leaves room in them for the halves that were added.
  // The body is then a multiple of half a unit, so its rounding has half the mean. With U as the
  // square of a unit, its variance grows from (W - U) / 12 to (W - U / 4) / 12, which is by U / 16.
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

/// Returns log2 of the chance that a normal error of mean zero passes `distance` on one given side.
double log2_tail(double distance, double variance) {
  const double z = distance / std::sqrt(variance) / std::numbers::sqrt2;
  // erfc underflows not far past this. Its asymptote, exp(-z^2) / (z sqrt(pi)), is right to a
  // thousandth of a bit there.
  constexpr double kFarTail = 26;
  return z < kFarTail ? std::log2(std::erfc(z) / 2)
                      : -z * z * std::numbers::log2e - std::log2(2 * z / std::numbers::inv_sqrtpi);
}

/// Returns log2(2^a + 2^b), also where the powers themselves would underflow.
double log2_sum(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return std::isinf(low) ? high : high + std::log2(1 + std::exp2(low - high));
}

/// Returns log2 of the chance that a sum of the set's outputs with the 2-norm `norm` reaches a
/// blind rotation with an error beyond `margin`. `next` is the set of that rotation, which decides
/// the modulus switch. log2_failure_probability() has the formula.
double log2_failure(const Parameters& set, const Parameters& next, const StageVariances& variances,
                    double norm, double margin) {
  const double gain = norm * norm;
  // With the small key, outputs are keyswitched before they are summed.
  const double keyswitch_gain = set.key_choice == KeyChoice::kSmall ? gain : 1;
  const double before_switch = gain * variances.bootstrap + keyswitch_gain * variances.keyswitch;
  // The error's mean, `shift`, brings it nearer to one margin and further from the other. It
  // matters where roundings truncate, and for ties under a small KeySwitch32 modulus.
  const KeyWeights weights = KeyWeights::average(set);
  const double large_sum =
      typical_sum(weights.large - copied_weight(set, weights), set.declared.ternary_large_key);
  const double small_sum = typical_sum(weights.small, set.declared.ternary_small_key);
  const double keyswitch_shift = large_sum * rounding_mean(set.keyswitch, set.torus_bits);
  const double shift =
      std::sqrt(keyswitch_gain) * std::abs(keyswitch_shift) +
      (next.switch_corrects_body() ? 0 : std::abs(plain_switch_mean(next, small_sum)));
  const auto log2_beyond_margin = [&](double of_switch) {
    return log2_sum(log2_tail(margin - shift, before_switch + of_switch),
                    log2_tail(margin + shift, before_switch + of_switch));
  };
  const double usual = log2_beyond_margin(variances.modulus_switch);
  const Drift& drift = next.companions.drift;
  if (!drift) return usual;

  // The drift technique's candidates are the input and its sum with each zero. If it accepts none
  // of them, only the standard switch's figure holds. The two cases are weighted by their chances.
  Parameters standard = next;
  standard.companions.drift = {};
  const double none_accepted = std::pow(std::max(0.0, 1 - AcceptedCandidates::of(next).chance),
                                        static_cast<double>(drift.zeros + 1));
  return log2_sum(std::log2(1 - none_accepted) + usual,
                  std::log2(none_accepted) +
                      std::max(usual, log2_beyond_margin(modulus_switch_variance(standard))));
}

/// Returns 1 / 4p, half of the distance between plaintexts, which is the most error that decrypts.
double margin_of(const Parameters& set) {
  return 0.25 / static_cast<double>(set.plaintext_modulus());
}

}  // namespace

double noise_variance(const NoiseDistribution& noise, int modulus_bits) {
  if (const auto deviation = narrow_deviation(noise, modulus_bits)) {
    // The square of a magnitude m is the sum of the odd numbers 2j - 1 for j from 1 to m. The mean
    // square is therefore the sum over j of 2j - 1 times the chance that a sample reaches j.
    double sum = 0;
    for (int magnitude = 1; chance_to_reach(magnitude, *deviation) > 0; ++magnitude)
      sum += (2 * magnitude - 1) * chance_to_reach(magnitude, *deviation);
    return sum * unit_squared(modulus_bits);
  }
  if (const auto* gaussian = std::get_if<Gaussian>(&noise)) {
    // From one unit on, rounding a sample adds an independent uniform error.
    return gaussian->deviation * gaussian->deviation + unit_squared(modulus_bits) / 12;
  }
  const int bound = std::get<TUniform>(noise).bound_log2;
  return (std::ldexp(1.0, 2 * bound + 1) + 1) / 6 * unit_squared(modulus_bits);
}

double bounding_noise_variance(const NoiseDistribution& noise, int modulus_bits, size_t samples) {
  const double variance = noise_variance(noise, modulus_bits);
  const auto deviation = narrow_deviation(noise, modulus_bits);
  if (!deviation || variance == 0) return variance;
  // Bernstein's inequality bounds the number of samples that are not zero: it exceeds its mean m by
  // more than sqrt(2 m L) + 2 L / 3 with a chance of at most exp(-L). Each such sample counts as
  // one unit.
  const auto count = static_cast<double>(samples);
  const double expected = count * chance_to_reach(1, *deviation);
  const double log_odds = -std::log(kFalseAlarmRate);
  const double excess = std::sqrt(2 * expected * log_odds) + 2 * log_odds / 3;
  // However few the samples are, their tails are no wider than with an independent rounding error.
  const double unit = unit_squared(modulus_bits);
  return std::min(variance + excess / count * unit, (*deviation * *deviation + 1.0 / 12) * unit);
}

KeyWeights KeyWeights::average(const Parameters& set) {
  const Declarations& keys = set.declared;
  KeyWeights weights{
      static_cast<double>(switched_words(set)) * density_of(keys.ternary_large_key, 1),
      static_cast<double>(set.lwe_dimension) *
          density_of(keys.ternary_small_key, keys.small_key_block)};
  weights.large += copied_weight(set, weights);
  return weights;
}

KeyWeights KeyWeights::of(const SecretKeys& keys) {
  const auto weight = [](const std::vector<Word>& key) {
    return static_cast<double>(std::ssize(key) - std::ranges::count(key, 0));
  };
  return {weight(keys.large), weight(keys.small)};
}

double sum_of_key(std::span<const Word> key) {
  return static_cast<double>(static_cast<std::int64_t>(std::reduce(key.begin(), key.end())));
}

double bootstrap_variance(const Parameters& set, KeyWeights weights, Product product) {
  return StepVariances::formula(set, weights, product).total(set, weights);
}

double keyswitch_variance(const Parameters& set, KeyWeights weights) {
  const double row_variance = noise_variance(set.lwe_noise, set.small_modulus_bits());
  // `gain` is the factor on a row's variance. With a row for each magnitude, the row that a digit
  // picks is not multiplied, and a digit of zero picks none.
  const double gain = set.keyswitch.row_per_digit
                          ? 1 - digit_chance(set.keyswitch, /*tie_chance=*/0, 0)
                          : digit_mean_square(set.keyswitch);
  // A mask word that is copied is rounded only to the small modulus, as the body is.
  const double copied = copied_weight(set, weights);
  return static_cast<double>(switched_words(set) * set.keyswitch.levels) * row_variance * gain +
         mask_rounding(set, set.keyswitch, {weights.large - copied, weights.small}) +
         (1 + copied) * body_rounding(set);
}

Moments keyswitch_moments(const KeyMaterial& keys) {
  const Parameters& set = keys.parameters();
  // The mask's roundings are subtracted, and that of a KeySwitch32 set's body is added.
  const double ones = KeyWeights::of(keys.secrets()).large;
  Moments sum{(set.keyswitch32_bits ? unit_of(set.torus_bits) / 2 : 0) -
                  ones * rounding_mean(set.keyswitch, set.torus_bits),
              ones * rounding_variance(set.keyswitch, set.torus_bits) + body_rounding(set)};

  std::vector<Word> noise(set.keyswitch_rows());
  keys.keyswitch_noise(0, noise);
  const std::vector<double> tie_chance = tie_chances_below(set.keyswitch);
  const size_t rows = set.rows_per_digit();
  for (size_t digit = 0; digit < noise.size() / rows; ++digit) {
    const Moments error = digit_error(set, tie_chance[digit % tie_chance.size()],
                                      std::span(noise).subspan(digit * rows, rows));
    sum = {sum.mean + error.mean, sum.variance + error.variance};
  }
  return sum;
}

Moments modulus_switch_moments(const Parameters& set, const SecretKeys& keys) {
  // The error is the body's rounding, less one rounding for each step whose key bits are not all
  // zero. In a classic set the number of such steps is the small key's weight.
  double rotating_steps = 0;
  for (size_t step = 0; step < set.steps(); ++step) {
    const auto bits =
        std::span(keys.small).subspan(step * set.grouping_factor, set.grouping_factor);
    rotating_steps += std::ranges::count(bits, 0) < std::ssize(bits) ? 1 : 0;
  }
  const double variance =
      (unit_squared(set.degree_bits()) - unit_squared(set.small_modulus_bits())) / 12;
  if (set.switch_corrects_body()) return corrected_switch_moments(set, keys, variance);
  return {plain_switch_mean(set, set.multi_bit() ? rotating_steps : sum_of_key(keys.small)),
          (1 + rotating_steps) * variance};
}

double modulus_switch_variance(const Parameters& set) {
  // `w` and `q` are the W and U of the formulas in the header, which are multiplied out here.
  const double w = unit_squared(set.degree_bits());
  const double q = unit_squared(set.small_modulus_bits());
  const auto steps = static_cast<double>(set.steps());
  if (set.multi_bit()) {
    const double one_term = 1 / static_cast<double>(set.ggsws_per_step());
    return steps * (1 - one_term) * ((w - q) / 12 + one_term * q / 4) + (w - q) / 12;
  }
  if (set.switch_corrects_body()) {
    // TFHE-rs's formula, which its declared figures follow, leaves out the rounding of the body.
    // That is under 2% of the variance with a key of real length, but 40% with one of 10 bits.
    constexpr size_t kShortestRealKey = 256;
    // A third of a ternary key is -1; see corrected_switch_moments().
    const double negatives = set.declared.ternary_small_key ? steps / 3 : 0;
    return steps * (w / 48 + q / 24) + negatives * (w - q) / 6 +
           (set.lwe_dimension < kShortestRealKey ? (w - q) / 12 : 0);
  }
  const double standard = KeyWeights::average(set).small * (w / 12 + q / 24) + (w - q) / 12;
  if (!set.companions.drift) return standard;
  // The drift technique leaves an accepted candidate's drift and its key-dependent rest, and adds
  // the noise of an encryption of zero. TFHE-rs counts half of the standard variance for the first
  // two, which is true only if the technique's bound is tight enough.
  const AcceptedCandidates accepted = AcceptedCandidates::of(set);
  const double left = accepted.drift_variance + accepted.squares_share * steps * w / 48;
  return std::max(standard / 2, left) + noise_variance(set.lwe_noise, set.small_modulus_bits());
}

double bootstrap_variance_limit(const Parameters& set, KeyWeights weights, Product product) {
  return StepVariances::limit(set, weights, product, /*black_box=*/false).total(set, weights);
}

StageVariances StageVariances::predicted(const Parameters& set) {
  const KeyWeights weights = KeyWeights::average(set);
  const Parameters stated = as_stated(set);
  // A failure probability must also hold for the rare key that has drawn more noise than its share.
  const double rare = static_cast<double>(set.steps()) * rare_key_noise(set);
  return {set.declared.noise_factor * (bootstrap_variance(stated, weights, Product::kFft) + rare),
          keyswitch_variance(stated, weights), modulus_switch_variance(set)};
}

double log2_failure_probability(const Parameters& set, const StageVariances& variances) {
  return log2_failure(set, set, variances, set.largest_norm(), margin_of(set));
}

double log2_failure_probability_at(Parameters set, double precision_bits) {
  set.declared.precision_bits = 0;
  StageVariances variances = StageVariances::predicted(set);
  variances.bootstrap += static_cast<double>(set.steps()) * step_gain(set) *
                         key_rounding(set, KeyWeights::average(set), std::exp2(precision_bits));
  return log2_failure_probability(set, variances);
}

double log2_squash_failure_probability(const Parameters& set, const StageVariances& variances) {
  return log2_failure(set, squashing_set(set), variances, set.largest_norm(), margin_of(set));
}

double log2_gate_failure_probability(const Parameters& set) {
  // XOR has twice this norm and twice this margin, so the modulus switch counts for less there.
  return log2_failure(set, set, StageVariances::predicted(set), std::numbers::sqrt2,
                      /*margin=*/0.125);
}

bool half_words_are_enough(const Parameters& set) {
  if (set.torus_bits == 32) return true;
  const KeyWeights weights = KeyWeights::average(set);
  return half_word_variance(set, weights) < 0.01 * bootstrap_variance(set, weights, Product::kFft);
}

}  // namespace fhegpu::noise
