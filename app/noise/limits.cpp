// Builds each stage's NoiseModel; formulas.hpp has the notation. The two switches are exact, and
// their moments are known, so most of this file is about the bootstrap. Three words recur:
//
// - A shift is an error with the same sign in many words, such as the mean of a rounding. The key
//   adds up w shifts in the phase, where independent errors grow only with sqrt(w).
// - The grain of some words is the power of two of which all are multiples. The coarser the grain,
//   the more often a rounding meets a tie, and ties round upward, which is a shift.
// - An excess is variance beyond the average that one key or table can have by chance. If only m
//   random values decide a part V of the variance, then measuring more outputs does not average
//   that part out, and it can be too high by V largest_excess(m).

#include "app/noise/limits.hpp"

#include <algorithm>
#include <utility>

#include "app/noise/drift.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/noise/steps.hpp"

namespace fhegpu::noise {
namespace {

double square(double value) { return value * value; }

/// Returns the model of an exact stage, whose error is a sum of independent bounded terms with
/// known moments. Its variance may differ from theirs by kFormulaSlack in either direction.
NoiseModel around(Moments moments) {
  return {.mean = moments.mean,
          .predicted = moments.variance,
          .floor = moments.variance / kFormulaSlack,
          .limit = moments.variance * kFormulaSlack,
          .tail_variance = moments.variance * kFormulaSlack};
}

/// Returns the variance, over all keys, of the error that one digit of a black box's keyswitch adds
/// on average, divided by the variance of a row's noise.
///
/// A digit with the mean d adds d times its row's noise, which gives d^2. Balanced digits are what
/// a plugin has if it declares none, so they stand for unsigned ones, whose mean is the largest. A
/// digit that picks one of b rows adds at most their average, which gives 1 / b.
double offset_gain(Decomposition keyswitch) {
  if (keyswitch.row_per_digit) return std::ldexp(1.0, -keyswitch.base_log);
  if (keyswitch.digits == Digits::kBalanced) keyswitch.digits = Digits::kUnsigned;
  return square(digit_mean(keyswitch));
}

/// Returns the model of a keyswitch whose key the implementation made itself, so that the noise of
/// its rows is unknown. Each key adds an offset of its own to every output; see offset_gain().
NoiseModel black_box_keyswitch(const Parameters& set, const SecretKeys& secrets) {
  const double factor = set.declared.noise_factor;
  const size_t digits = switched_words(set) * set.keyswitch.levels;
  const double row_variance =
      bounding_noise_variance(set.lwe_noise, set.small_modulus_bits(), digits);
  const double offset_variance =
      factor * static_cast<double>(digits) * offset_gain(set.keyswitch) * row_variance;
  const double predicted = factor * keyswitch_variance(set, KeyWeights::of(secrets));
  const double rare_noise =
      factor * static_cast<double>(digits) * digit_mean_square(set.keyswitch) *
      (row_variance - noise_variance(set.lwe_noise, set.small_modulus_bits()));
  const double limit = kBlackBoxSlack * (predicted + rare_noise);
  return {.mean = -sum_of_key(std::span(secrets.large).last(switched_words(set))) *
                  rounding_mean(set.keyswitch, set.torus_bits),
          .mean_tolerance = largest_z_score(1) * std::sqrt(offset_variance),
          .mean_is_free = true,
          .predicted = predicted,
          .limit = limit,
          .key_excess = largest_excess(digits),
          .tail_variance = limit * (1 + largest_excess(digits)) + offset_variance};
}

/// Returns the most that rounding ties upward moves a phase under the large key, if the words that
/// are rounded are multiples of `grain`. Each rounding is then too high by half of the grain on
/// average, but never by more than half of b^-l, and those of the body and the mask reach the
/// phase.
double tie_shift(const Parameters& set, KeyWeights weights, Decomposition decomposition,
                 double grain) {
  return (1 + shift_gain(set, weights)) * std::min(grain, std::ldexp(1.0, -decomposition.bits())) /
         2;
}

/// Returns the factor by which all steps together multiply the square of one step's shift.
///
/// A rotation between two steps makes their shifts independent, so that the squares add up. With no
/// rotation between them the shifts themselves add up, and a run of m such steps counts m^2. That
/// happens at multi-bit steps whose key bits are all zero, so the result is the sum of the squared
/// lengths of the runs. In a classic set, each of the w_s steps that round is a run of one.
double squared_runs(const Parameters& set, const SecretKeys& secrets) {
  if (!set.multi_bit()) return KeyWeights::of(secrets).small;
  double sum = 0;
  double run = 1;
  for (size_t first = 0; first < set.lwe_dimension; first += set.grouping_factor) {
    if (std::ranges::count(std::span(secrets.small).subspan(first, set.grouping_factor), 1) == 0) {
      ++run;
    } else {
      sum += square(std::exchange(run, 1));
    }
  }
  return sum + square(run);
}

/// Adds up the parts of a bootstrap's error. It starts from the variance that
/// StepVariances::limit() allows for all steps, and each add_...() function then adds one effect
/// that this leaves out. Apart from truncation and a keyswitch, the effects are small for sets of
/// hundreds of steps.
///
/// The error is kept as a random part of mean zero and a shift, and model() combines them:
///
///     limit         = variance + shift^2
///     tail_variance = (sqrt(variance + tail_excess) + largest_shift)^2
class BootstrapModel {
 public:
  BootstrapModel(const Parameters& set, KeyWeights weights, double squared_runs,
                 const BootstrapConditions& conditions, bool black_box = false)
      : set_(set),
        black_box_(black_box),
        weights_(weights),
        conditions_(conditions),
        unit_(unit_of(set.torus_bits)),
        step_(StepVariances::limit(set, weights, conditions.product, black_box)),
        predicted_(StepVariances::expected(set, weights, conditions.product).total(set, weights)),
        variance_(step_.total(set, weights)) {
    add_ties(squared_runs);
    add_truncation(squared_runs);
    add_digit_mean();
    if (conditions.product != Product::kExact) add_inexact_product();
    add_shared_first_step(step_.key_noise + (rounded_steps(set, weights) > 0 ? step_.rounding : 0));
    if (conditions.largest_table_value) add_lookup_table(*conditions.largest_table_value);
    if (set.rotates_after_product()) add_monomials();
    scale_variances(set.declared.noise_factor);
    if (conditions.keyswitch) add_keyswitch(*conditions.keyswitch);
  }

  [[nodiscard]] NoiseModel model() const {
    const double limit = variance_ + square(shift_);
    // A black box is judged by its mean square alone, which counts any bias.
    return {.mean_tolerance = black_box_ ? std::sqrt(limit) : shift_ + key_bias_,
            .predicted = predicted_,
            .floor = black_box_ ? 0 : floor(),
            .limit = limit,
            .key_excess = limit > 0 ? excess_ / limit : 0,
            .tail_variance = square(std::sqrt(variance_ + tail_excess_) + largest_shift_)};
  }

 private:
  /// Records that only `count` random values of the keys or tables decide this part of the
  /// variance. The excesses of different parts are independent, so their squares are added.
  void add_excess(double variance, size_t count) {
    excess_ = std::hypot(excess_, variance * largest_excess(count));
  }

  /// Records an excess, as add_excess() does, for the errors of an inexact product. Those are
  /// products of the random values and of roundings, so even a single error has heavier tails than
  /// a normal one, and the excess widens the tails too.
  void add_product_excess(double variance, size_t count) {
    add_excess(variance, count);
    tail_excess_ += variance * largest_excess(count);
  }

  /// Multiplies every variance so far by the factor that a plugin declares.
  void scale_variances(double factor) {
    for (double* variance : {&predicted_, &variance_, &excess_, &tail_excess_}) *variance *= factor;
    key_bias_ *= std::sqrt(factor);
  }

  /// Allows for the degrees of one input, if each step's error is multiplied by X^a - 1. That
  /// scales a step's variance by 0 to 4, depending on a, and by 2 on average. By Hoeffding's
  /// inequality, the sum over S steps passes its mean by more than the fraction sqrt(2 L / S) with
  /// a chance of at most exp(-L). Only w_s steps round, so that is the S to count on.
  void add_monomials() {
    const double steps = std::max(1.0, rounded_steps(set_, weights_));
    tail_excess_ += variance_ * std::min(1.0, std::sqrt(-2 * std::log(kFalseAlarmRate) / steps));
  }

  /// Adds a shift that every output may have.
  void add_shift(double shift) {
    shift_ += shift;
    largest_shift_ += shift;
  }

  /// Adds the shift from ties in the decomposition's rounding, for words whose grain is one unit.
  ///
  /// Along the polynomial, a step's shift grows evenly from -1 to 1 times its largest value (see
  /// truncation_shift()). Later rotations pick a random coefficient of it, whose mean square is a
  /// third of the largest square. No rotation follows the last step, so its shift stays at its
  /// largest.
  void add_ties(double squared_runs) {
    const double shift = tie_shift(set_, weights_, set_.pbs, unit_);
    const double steps = rounded_steps(set_, weights_);
    if (steps > 0) predicted_ += (1 + (steps - 1) / 3) * square(shift);
    shift_ += (set_.rotates_after_product() ? 2 : std::sqrt(squared_runs)) * shift;
    // Chosen inputs can line all shifts up. And a classic step of degree N decomposes
    // X^N a - a = -2a, which doubles the grain.
    largest_shift_ += (1 + steps) * tie_shift(set_, weights_, set_.pbs, 2 * unit_);
  }

  /// Adds the shift from truncated digits. Truncation shifts a phase as ties do, but by so much
  /// that its limit must be sharp. StepVariances already counts the steps' shifts as independent,
  /// so this adds only one whole shift, and what runs of multi-bit steps add beyond independent
  /// ones.
  ///
  /// With the monomial after the product, a step that rounds adds the shift times X^a - 1, which
  /// later steps rotate. That sum telescopes to the shift times X^r - 1, where r is the whole
  /// rotation, so it is at most twice one shift. The same holds for the shift of ties.
  void add_truncation(double squared_runs) {
    const double shift = truncation_shift(set_, weights_);
    if (set_.rotates_after_product()) {
      predicted_ += (1 + 1.0 / 3) * square(shift);
      return add_shift(2 * shift);
    }
    add_shift(shift);
    if (!set_.multi_bit()) return;
    const double steps = rounded_steps(set_, weights_);
    variance_ += kFormulaSlack * std::max(0.0, squared_runs - steps) * square(shift) / 3;
    // A trivial ciphertext is never rotated, so all of its shifts add up.
    largest_shift_ += steps * shift;
  }

  /// Allows for digits whose mean is not zero. That mean makes up the share mean^2 / E[digit^2] of
  /// a step's key noise. It multiplies the key's noise by a constant polynomial, which leaves
  /// mostly one complex value of each step, the lowest frequency, so only 2S real values decide
  /// this share. No rotation follows the last steps, so their share is the same in every output: a
  /// bias.
  void add_digit_mean() {
    // An inexact product may round ties as it likes, and digits that round them upward average
    // -1/2.
    const double mean =
        std::max(std::abs(digit_mean(set_.pbs)), conditions_.product == Product::kExact ? 0 : 0.5);
    const double per_step = square(mean) / digit_mean_square(set_.pbs) * step_.key_noise;
    add_excess(static_cast<double>(set_.steps()) * per_step, 2 * set_.steps());
    // The last steps are those after the last key bit that is set. A run of more than 30 zero bits
    // is rarer than a false alarm.
    const double last_steps =
        std::min(static_cast<double>(set_.steps()), -std::log2(kFalseAlarmRate));
    key_bias_ = largest_z_score(1) * std::sqrt(last_steps * per_step);
  }

  /// Allows for the excess of an inexact product's error, and adds the roundings of an accumulator
  /// of 32-bit words where a kernel may have one.
  void add_inexact_product() {
    // A binary key has 4 / pi^2 = 0.405 of its energy at the lowest frequency, because its bits
    // average 1/2. All errors there but those of an inverse FFT, which is one transform in three,
    // grow with one complex value of each GGSW row. So 2 R S real values decide that share.
    const bool is_fft = conditions_.product == Product::kFft;
    const double lowest_frequency_share = 0.405 * (is_fft ? 2.0 / 3 : 1);
    add_product_excess(lowest_frequency_share * static_cast<double>(set_.steps()) * step_.product,
                       2 * set_.ggsw_rows() * set_.steps());
    if (!half_words_are_enough(set_)) return;
    // Each prime's share of a product is rounded on its own.
    const double roundings = is_fft ? 1 : static_cast<double>(integer_primes(set_));
    variance_ += kFormulaSlack * roundings * half_word_variance(set_, weights_);
  }

  /// Records that `variance`, an error of the first step, has few independent values. The first
  /// step's digits are a table's, so outputs that read the same coefficient of a table share its
  /// error. A classic step's digits also depend on its degree, up to a sign, which gives N values.
  void add_shared_first_step(double variance) {
    add_excess(variance, set_.multi_bit() ? conditions_.table_coefficients : set_.polynomial_size);
  }

  /// Returns the most that the squares of a lookup table's digits add up to, divided by that sum
  /// for R polynomials of uniform digits. A lookup table has no mask, so only its body has digits.
  /// Its values are multiples of 1 / 4p, half the distance between plaintexts, so only the levels
  /// that hold the top log2(4p) bits have any. `largest_value` bounds the values, in turns.
  [[nodiscard]] double table_mean_square_correction(double largest_value) const {
    const int table_bits = std::countr_zero(4 * set_.plaintext_modulus());
    const int levels = std::min(set_.pbs.levels, (table_bits - 1) / set_.pbs.base_log + 1);
    const double base = std::ldexp(1.0, set_.pbs.base_log);
    const double largest = largest_digit(set_.pbs);
    // A classic step decomposes the difference of two values, so the top digit is at most
    // 2 largest_value b, plus a carry. A small negative difference has the largest unsigned digit.
    const double top_digit = set_.pbs.digits == Digits::kUnsigned
                                 ? largest
                                 : std::min(largest, 2 * largest_value * base + 1);
    return (square(top_digit) + (levels - 1) * square(largest)) /
           (static_cast<double>(set_.ggsw_rows()) * digit_mean_square(set_.pbs));
  }

  /// Adds the effects of a first step that decomposes a lookup table. Its digits are not random:
  /// they are a few values in long runs along the polynomial, so their energy lies at a low
  /// frequency. The step's key noise is scaled by their size, and may rest on a single random
  /// value.
  void add_lookup_table(double largest_value) {
    const double share = table_mean_square_correction(largest_value);
    variance_ += std::max(0.0, share - 1) * step_.key_noise;
    add_excess(share * step_.key_noise, 1);

    // The product's errors then lie at that frequency too, where a binary key is largest. If a key
    // polynomial has m = w / k ones, a constant error of 1 has a mean square of m^2 / 3 in the
    // phase, and independent errors have m. So the product's variance grows by the factor m / 3.
    const double product =
        share * step_.product * weights_.large / 3 / static_cast<double>(set_.glwe_dimension);
    variance_ += product;
    add_product_excess(product, 2);

    add_shift(monomial_gain(set_) *
              tie_shift(set_, weights_, set_.pbs, grain_after_lookup_table()));
  }

  /// Returns the grain of the accumulator's words after a first step on a lookup table.
  ///
  /// The table's digits are multiples of a large power of two, so their products with the key are
  /// too, which makes ties common in the next rounding. A digit of half the base gives the coarsest
  /// words, multiples of 2^(B-1) units. A degree of N doubles that grain, and a lowest bit that is
  /// the same in every coefficient acts as four times as much, which makes 4 * 2^B units.
  [[nodiscard]] double grain_after_lookup_table() const {
    return std::ldexp(4 * unit_, set_.pbs.base_log);
  }

  /// Returns the coarsest grain that the output's mask words may have. It can come from a lookup
  /// table, from an accumulator of 32-bit words, or from an FFT: the last bit of a double is about
  /// 2^-52 of the unreduced product, whose variance is P E[digit^2] / 12.
  [[nodiscard]] double output_grain() const {
    const double exact = conditions_.largest_table_value ? grain_after_lookup_table() : unit_;
    if (conditions_.product == Product::kExact) return exact;
    const size_t products = set_.ggsws_per_step() * set_.ggsw_rows() * set_.polynomial_size;
    const double product_deviation =
        std::sqrt(static_cast<double>(products) * digit_mean_square(set_.pbs) / 12);
    return std::max({exact, unit_of(mantissa_bits(set_) - 1) * product_deviation,
                     half_words_are_enough(set_) ? 0x1p-32 : 0});
  }

  /// Adds the error of a keyswitch that follows the bootstrap. `keyswitch` is its model for
  /// uniformly random inputs, but a bootstrap's outputs may be coarser, which adds ties and changes
  /// the digits.
  void add_keyswitch(const NoiseModel& keyswitch) {
    predicted_ += keyswitch.predicted + square(keyswitch.mean);
    add_shift(std::abs(keyswitch.mean));
    // A black box's offset is one random value of its key.
    const double offset_variance = square(keyswitch.mean_tolerance / largest_z_score(1));
    variance_ += offset_variance;
    add_excess(offset_variance, 1);
    excess_ = std::hypot(excess_, keyswitch.limit * keyswitch.key_excess);

    const double grain = output_grain();
    add_shift(tie_shift(set_, weights_, set_.keyswitch, grain));
    // Coarse words can leave one level only the digits 0 and half the base, with 1.5 times the
    // variance of uniform ones.
    const bool coarse = grain > std::ldexp(1.0, -set_.keyswitch.bits());
    const double limit = keyswitch.limit * (coarse ? 1 + 0.5 / set_.keyswitch.levels : 1);
    variance_ += limit;
    // After a single classic step, outputs that share their mask share the keyswitch's error too.
    if (set_.steps() == 1 && !set_.multi_bit()) add_shared_first_step(limit);
  }

  /// Returns the least variance of a correct bootstrap: the key noise and the roundings of all
  /// steps but the first, divided by kFormulaSlack. The first step's error depends on the table,
  /// and the product may be exact, so neither can be counted on.
  [[nodiscard]] double floor() const {
    // A Gaussian narrower than a unit may round to zero in every sample.
    const bool rounds_away = std::holds_alternative<Gaussian>(set_.glwe_noise) &&
                             std::get<Gaussian>(set_.glwe_noise).deviation < unit_;
    const double key_noise = StepVariances::formula(set_, weights_, Product::kExact).key_noise *
                             mean_square_correction(set_.pbs);
    const double rounding =
        monomial_gain(set_) * (1 + weights_.large) * rounding_variance(set_.pbs, set_.torus_bits);
    return std::min(1.0, set_.declared.noise_factor) *
           ((rounds_away ? 0 : static_cast<double>(set_.steps() - 1) * key_noise) +
            std::max(0.0, rounded_steps(set_, weights_) - 1) * rounding) /
           kFormulaSlack;
  }

  const Parameters& set_;
  bool black_box_;
  KeyWeights weights_;
  BootstrapConditions conditions_;
  double unit_;               ///< One unit of the torus, 1 / q.
  StepVariances step_;        ///< The most that one step may add.
  double predicted_;          ///< The expected mean square of the whole error.
  double variance_;           ///< The limit for the part of the error that has mean zero.
  double excess_ = 0;         ///< What the keys and tables at hand can add to `variance_`.
  double tail_excess_ = 0;    ///< The excess that also widens the tails of a single error.
  double shift_ = 0;          ///< The root mean square of the shift, for random inputs.
  double largest_shift_ = 0;  ///< The most that the shift can be, for any input.
  double key_bias_ = 0;       ///< How far the key's own noise can move the mean.
};

}  // namespace

NoiseModel keyswitch_noise_model(const KeyMaterial& keys) {
  if (!keys.backend().black_box) return around(keyswitch_moments(keys));
  return black_box_keyswitch(keys.parameters(), keys.secrets());
}

NoiseModel modulus_switch_noise_model(const KeyMaterial& keys) {
  const NoiseModel standard = around(modulus_switch_moments(keys.parameters(), keys.secrets()));
  if (!keys.parameters().companions.drift) return standard;
  return drift_noise_model(*keys.companions().drift, keys.secrets(), standard);
}

NoiseModel bootstrap_noise_model(const KeyMaterial& keys, const BootstrapConditions& conditions) {
  const Parameters& set = keys.parameters();
  return BootstrapModel(set, KeyWeights::of(keys.secrets()), squared_runs(set, keys.secrets()),
                        conditions, keys.backend().black_box)
      .model();
}

NoiseModel bootstrap_noise_model(const Parameters& set, const SecretKeys& secrets,
                                 const BootstrapConditions& conditions) {
  return BootstrapModel(set, KeyWeights::of(secrets), squared_runs(set, secrets), conditions)
      .model();
}

NoiseModel bootstrap_noise_model(const Parameters& set, Product product) {
  const KeyWeights weights = KeyWeights::average(set);
  return BootstrapModel(set, weights, rounded_steps(set, weights), {product}).model();
}

}  // namespace fhegpu::noise
