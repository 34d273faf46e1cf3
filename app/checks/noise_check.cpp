#include "app/checks/noise_check.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "app/io/text.hpp"
#include "app/noise/advice.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/noise/packing.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::checks {
namespace {

constexpr double kConfidence = 0.99;

/// The fewest samples with which a variance can fail for being too low. An error of few possible
/// values can equal its mean by chance, several times in a row. From this many samples on, that is
/// rarer than a false alarm.
constexpr size_t kFewestSamplesForFloor = 64;

/// Returns the most that a correct stage's measured variance can be, but for a false alarm. Chance
/// enters twice: in the inputs that were sampled, and in the keys and tables that were drawn.
double largest_variance(const ErrorSample& sample) {
  const size_t count = sample.errors.size();
  const double by_inputs = noise::largest_excess(count);
  const double by_keys = sample.model.key_excess;
  // The two are independent factors, so they do not reach their extremes together.
  const double excess = std::hypot(by_inputs, by_keys) + by_inputs * by_keys / 2;
  // Nor can a mean square be above the largest square.
  return std::min(sample.model.limit * (1 + excess),
                  sample.model.tail_variance * std::pow(noise::largest_z_score(count), 2));
}

/// Returns the mean of (error - centre)^power, where each difference is taken the short way around
/// the torus.
double moment_about(double centre, const ErrorSample& sample, int power) {
  double sum = 0;
  for (const double error : sample.errors)
    sum += std::pow(std::remainder(error - centre, 1), power);
  return sum / static_cast<double>(sample.errors.size());
}

/// Returns the errors' moment about the mean that the model expects: power 1 gives the bias, and
/// power 2 the variance. If the model leaves the mean to the implementation, the centre follows the
/// errors' own mean as far as the model's tolerance allows.
double moment(const ErrorSample& sample, int power) {
  const noise::NoiseModel& model = sample.model;
  const double freedom = model.mean_is_free ? model.mean_tolerance : 0;
  const double offset = std::clamp(moment_about(model.mean, sample, 1), -freedom, freedom);
  return moment_about(model.mean + offset, sample, power);
}

harness::NoiseResult measure(const ErrorSample& sample) {
  return {.samples = sample.errors.size(),
          .variance = moment(sample, 2),
          .predicted = sample.model.predicted,
          .limit = sample.model.limit,
          .detectable = largest_variance(sample)};
}

/// Returns a failure if the variance is above largest_variance().
std::optional<harness::Diff> too_much_noise(const ErrorSample& sample,
                                            const harness::NoiseResult& noise) {
  if (noise.variance <= noise.detectable) return {};
  return harness::Diff{"output noise",
                       fmt::format("the variance of {} {} is {}; the limit is {}, and chance "
                                   "allows up to {}",
                                   noise.samples, sample.subject, io::power_text(noise.variance),
                                   io::power_text(noise.limit), io::power_text(noise.detectable))};
}

/// Returns a failure if the variance is below the model's floor by more than chance allows. The
/// mean square of m normal errors is their variance times a chi-squared value of m degrees, over m.
std::optional<harness::Diff> too_little_noise(const ErrorSample& sample,
                                              const harness::NoiseResult& noise) {
  const double least = sample.model.floor *
                       noise::chi_squared_quantile(noise.samples, noise::kFalseAlarmRate) /
                       static_cast<double>(noise.samples);
  if (noise.samples < kFewestSamplesForFloor || noise.variance >= least) return {};
  return harness::Diff{"too little noise",
                       fmt::format("the variance of {} {} is {}; the floor is {}, and chance "
                                   "allows down to {}",
                                   noise.samples, sample.subject, io::power_text(noise.variance),
                                   io::power_text(sample.model.floor), io::power_text(least))};
}

/// Returns a failure if `bias`, the mean error, is larger than the model's tolerance and the
/// standard error sqrt(variance / samples) can explain.
std::optional<harness::Diff> biased(const noise::NoiseModel& model,
                                    const harness::NoiseResult& noise, double bias) {
  // Errors that are too wide also move their mean further by chance, which is no bias.
  const double variance =
      std::max(model.limit * (1 + model.key_excess), noise.variance - bias * bias);
  const double most =
      (model.mean_is_free ? 0 : model.mean_tolerance) +
      noise::largest_z_score(1) * std::sqrt(variance / static_cast<double>(noise.samples));
  if (std::abs(bias) <= most) return {};
  return harness::Diff{
      "bias", fmt::format("the mean error is off by {:.3g}; chance allows {:.3g}", bias, most)};
}

}  // namespace

bool can_fail(const ErrorSample& sample) {
  // Errors with a larger deviation wrap around the torus, and their moments cannot be read.
  constexpr double kWidestDeviation = 1.0 / 12;
  // A uniformly random error is within a quarter turn half of the time.
  constexpr double kMedianSquareOfRandomPhase = 1.0 / 16;
  return std::sqrt(sample.model.limit) <= kWidestDeviation &&
         largest_variance(sample) < kMedianSquareOfRandomPhase;
}

harness::NoiseResult check_variance(const ErrorSample& sample, harness::Inspection& inspection) {
  const harness::NoiseResult noise = measure(sample);
  if (const std::optional<harness::Diff> diff = too_much_noise(sample, noise)) {
    inspection.report(noise);
    throw harness::WrongResult(*diff);
  }
  return noise;
}

harness::NoiseResult study_variance(const ErrorSample& sample) {
  harness::NoiseResult noise = measure(sample);
  const auto sampled = [&](double probability) {
    return noise::chi_squared_quantile(noise.samples, probability) /
           static_cast<double>(noise.samples);
  };
  noise.study = {.variance_low = noise.variance / sampled((1 + kConfidence) / 2),
                 .variance_high = noise.variance / sampled((1 - kConfidence) / 2),
                 .floor = sample.model.floor,
                 .bias = moment(sample, 1)};
  return noise;
}

harness::NoiseResult check_noise(const ErrorSample& sample, harness::Inspection& inspection) {
  const auto& [subject, errors, model] = sample;
  if (!can_fail(sample)) {
    throw Unsupported(
        fmt::format("the set is too noisy to measure with {} samples", errors.size()));
  }
  const harness::NoiseResult noise = study_variance(sample);
  const double bias = moment(sample, 1);
  inspection.report(noise);

  std::optional<harness::Diff> main_cause = too_much_noise(sample, noise);
  if (!main_cause) main_cause = too_little_noise(sample, noise);
  std::optional<harness::Diff> other_cause = biased(model, noise, bias);
  // The variance counts the squared bias, which is the main cause if it is most of what is wrong.
  if (other_cause &&
      (!main_cause || 2 * bias * bias > std::abs(noise.variance - model.predicted))) {
    std::swap(main_cause, other_cause);
  }
  if (!main_cause) return noise;
  if (other_cause) {
    main_cause->summary += fmt::format(". Also {}: {}", other_cause->stage, other_cause->summary);
  }
  throw harness::WrongResult(*main_cause);
}

namespace {

/// Picks a measured variance, or one end of its confidence interval.
using Pick = double (*)(const harness::NoiseResult& noise);

/// A failure probability as the samples give it, and as the formulas do.
struct Estimate {
  double log2_measured;
  std::string note;
};

/// Evaluates `log2_failure` at the measured variances, and at both ends of their confidence
/// intervals for the note.
Estimate estimate(const std::function<double(Pick)>& log2_failure, double log2_predicted) {
  return {log2_failure([](const harness::NoiseResult& noise) { return noise.variance; }),
          fmt::format("the samples allow a failure probability from 2^{:.1f} to 2^{:.1f}; the "
                      "formulas give 2^{:.1f}",
                      log2_failure([](const harness::NoiseResult& noise) {
                        return noise.study->variance_low;
                      }),
                      log2_failure([](const harness::NoiseResult& noise) {
                        return noise.study->variance_high;
                      }),
                      log2_predicted)};
}

/// A standard switch's variance grows with the weight of the small key, which is far from average
/// in a short key. A set's failure probability is that of an average key, so this returns the
/// factor that takes a variance from the key at hand to such a key.
double to_average_key(const Parameters& set, const harness::NoiseResult& of_switch) {
  const bool follows_weight = !set.companions.drift && !set.switch_corrects_body();
  return follows_weight ? noise::modulus_switch_variance(set) / of_switch.predicted : 1;
}

/// Returns the last study of this operation on the set, or null.
const harness::NoiseResult* study_of(std::string_view op,
                                     std::span<const harness::CaseResult> results,
                                     const Parameters& set) {
  const harness::NoiseResult* last = nullptr;
  for (const harness::CaseResult& result : results) {
    if (result.id.op == op && result.id.params == set.name && result.noise && result.noise->study)
      last = &*result.noise;
  }
  return last;
}

/// Returns the failure probability of a bootstrap, whose study is the last of `results`.
Estimate of_bootstrap(std::span<const harness::CaseResult> results, const Parameters& set) {
  const harness::NoiseResult* keyswitch = study_of("keyswitch", results, set);
  const harness::NoiseResult* modulus_switch = study_of("modulus-switch", results, set);
  const auto log2_failure = [&](Pick pick) {
    noise::StageVariances variances = noise::StageVariances::predicted(set);
    variances.bootstrap = pick(*results.back().noise);
    if (keyswitch != nullptr) variances.keyswitch = pick(*keyswitch);
    if (modulus_switch != nullptr)
      variances.modulus_switch = pick(*modulus_switch) * to_average_key(set, *modulus_switch);
    return noise::log2_failure_probability(set, variances);
  };
  Estimate found = estimate(log2_failure, noise::log2_failure_probability(set));
  if (keyswitch == nullptr || modulus_switch == nullptr)
    found.note += ", and stand in for the switches that were not measured";
  return found;
}

/// Returns the failure probability of a decompression, from a study of the packing before it. The
/// ratio of the measured variance to the predicted one carries the measurement over to full GLWEs
/// and average keys.
Estimate of_decompression(const harness::NoiseResult& packing, const Parameters& set) {
  const auto log2_failure = [&](Pick pick) {
    return noise::log2_decompression_failure_probability(set, pick(packing) / packing.predicted);
  };
  return estimate(log2_failure, noise::log2_decompression_failure_probability(set));
}

}  // namespace

void study_failures(std::span<harness::CaseResult> results, const Parameters& set) {
  harness::CaseResult& last = results.back();
  const bool is_bootstrap = last.id.op == "pbs";
  if (!last.noise || !last.noise->study || (!is_bootstrap && last.id.op != "compress")) return;
  const auto [figure, note] =
      is_bootstrap ? of_bootstrap(results, set) : of_decompression(*last.noise, set);
  last.noise->study->log2_p_fail = figure;
  last.notes.insert(last.notes.begin(), note);
  // Differences of less than a bit are lost in the sampling error.
  const noise::Failure worst = noise::likeliest_failure(set);
  if (is_bootstrap && worst.log2_probability > noise::log2_failure_probability(set) + 1) {
    last.notes.insert(last.notes.begin() + 1,
                      fmt::format("the set as a whole fails more often: the formulas give 2^{:.1f} "
                                  "for {}",
                                  worst.log2_probability, worst.operation));
  }
}

void study_squash_failures(const KeyMaterial& keys, const LweList& inputs,
                           const DegreeList& degrees, harness::NoiseResult outputs,
                           harness::Inspection& inspection) {
  const Parameters& set = keys.parameters();
  const Parameters squashing = squashing_set(set);
  const noise::Moments expected = noise::modulus_switch_moments(squashing, keys.secrets());
  const harness::NoiseResult measured = study_variance(
      {.errors = switch_errors(squashing, keys.secrets(), inputs, degrees),
       .model = {
           .mean = expected.mean, .predicted = expected.variance, .limit = 0, .tail_variance = 0}});
  const noise::StageVariances predicted = noise::variances_before_squash(set);
  const auto log2_failure = [&](Pick pick) {
    noise::StageVariances variances = predicted;
    variances.modulus_switch = pick(measured) * to_average_key(squashing, measured);
    return noise::log2_squash_failure_probability(set, variances);
  };
  const auto [figure, note] =
      estimate(log2_failure, noise::log2_squash_failure_probability(set, predicted));
  if (outputs.study) outputs.study->log2_p_fail = figure;
  inspection.report(outputs);
  inspection.note(note);
  inspection.note(fmt::format("its modulus switch: variance {}, where the formula has {}",
                              io::power_text(measured.variance),
                              io::power_text(predicted.modulus_switch)));
}

std::vector<double> switch_errors(const Parameters& set, const SecretKeys& secrets,
                                  const LweList& inputs, const DegreeList& degrees) {
  std::vector<double> errors;
  for (size_t c = 0; c < inputs.count(); ++c) {
    // A table is rotated by minus the switched phase.
    const Word rotation = reference::total_rotation(set, degrees[c], secrets.small);
    errors.push_back(to_turns((-rotation << (kWordBits - set.degree_bits())) -
                              reference::phase(inputs[c], secrets.small)));
  }
  return errors;
}

}  // namespace fhegpu::checks
