#include "app/checks/phase_check.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/harness/result_text.hpp"
#include "app/io/text.hpp"
#include "app/model/host.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::checks {
namespace {

/// Outputs are read in pieces of about this many words, which bounds the host memory that it takes.
constexpr size_t kWordsPerRead = size_t{4} << 20;

/// Returns the conditions of a bootstrap whose outputs are under `key`. Only a keyswitch after it
/// brings them under the small key.
noise::BootstrapConditions conditions_of(const KeyMaterial& keys, KeyChoice key,
                                         noise::Product product) {
  noise::BootstrapConditions conditions{product};
  if (key == KeyChoice::kSmall) conditions.keyswitch = noise::keyswitch_noise_model(keys);
  return conditions;
}

}  // namespace

noise::NoiseModel output_noise(const KeyMaterial& keys, KeyChoice key, noise::Product product) {
  noise::NoiseModel model = noise::bootstrap_noise_model(keys, conditions_of(keys, key, product));
  model.limit = model.tail_variance;
  return model;
}

std::optional<Word> phase_tolerance(const KeyMaterial& keys, KeyChoice key, noise::Product product,
                                    size_t count) {
  return useful_tolerance(output_noise(keys, key, product).limit, count);
}

BootstrapErrors::BootstrapErrors(const KeyMaterial& keys, noise::BootstrapConditions conditions,
                                 std::span<const ExpectedPhase> expected,
                                 std::span<const Word> phases) {
  // Outputs that read one coefficient of a random table share a part of their error, so the limit
  // depends on how many coefficients are read. Two outputs have read the same one if their phases
  // are equal up to a sign.
  std::map<Word, size_t> readers;
  size_t most_readers = 1;
  for (const auto& [ciphertext, phase, random_table] : expected) {
    (random_table ? random_tables : lookup_tables)
        .errors.push_back(to_turns(phases[ciphertext] - phase));
    if (random_table) most_readers = std::max(most_readers, ++readers[std::min(phase, -phase)]);
  }
  lookup_tables.model = noise::bootstrap_noise_model(keys, conditions);
  conditions.largest_table_value.reset();
  conditions.table_coefficients = std::max<size_t>(1, random_tables.errors.size() / most_readers);
  random_tables.model = noise::bootstrap_noise_model(keys, conditions);
}

double mean_square_at_rotation(const KeyMaterial& keys, double variance_of_sum) {
  const auto mean_square = [](const noise::NoiseModel& model) {
    return model.tail_variance + model.mean * model.mean;
  };
  const bool keyswitches_first = keys.parameters().key_choice == KeyChoice::kLarge;
  const double keyswitch = keyswitches_first ? mean_square(noise::keyswitch_noise_model(keys)) : 0;
  return variance_of_sum + keyswitch + mean_square(noise::modulus_switch_noise_model(keys));
}

void require_written(const backends::Job& job, std::span<const Word> lwe, size_t ciphertext) {
  // One word of 32 bits equals the poison by chance more often than a false alarm may come, so it
  // takes two of those, or one word of 64 bits.
  const auto unwritten = std::ranges::count(lwe, job.poison());
  if (unwritten * job.word_bits() >= kWordBits) {
    throw harness::WrongResult(
        {.stage = "output",
         .summary = fmt::format("{} of {} words of ciphertext {} were never written", unwritten,
                                lwe.size(), ciphertext),
         .patterns = {"never written"}});
  }
}

Word written_phase(const backends::Job& job, std::span<const Word> lwe, size_t ciphertext,
                   std::span<const Word> secret) {
  require_written(job, lwe, ciphertext);
  return reference::phase(lwe, secret);
}

std::vector<Word> read_phases(const backends::Job& job, std::span<const Word> secret) {
  const size_t width = secret.size() + 1;
  const size_t count = job.output_words() / width;
  const size_t per_read = kWordsPerRead / width + 1;
  std::vector<Word> phases;
  for (size_t first = 0; first < count; first += per_read) {
    const LweList lwes(job.read(first * width, std::min(per_read, count - first) * width), width);
    for (size_t c = 0; c < lwes.count(); ++c) {
      phases.push_back(written_phase(job, lwes[c], first + c, secret));
    }
  }
  return phases;
}

bool check_phases(const backends::Job& job, const KeyMaterial& keys, KeyChoice key,
                  std::span<const ExpectedPhase> expected, harness::Inspection& inspection,
                  double largest_table_value) {
  const std::vector<Word> phases = read_phases(job, keys.secrets().of(key));

  noise::BootstrapConditions conditions = conditions_of(keys, key, job.product());
  const noise::NoiseModel any_table = noise::bootstrap_noise_model(keys, conditions);
  if (tolerance_for(any_table.predicted, expected.size()) > keys.parameters().delta() / 2) {
    inspection.note("the set is too noisy to decrypt reliably");
  }
  const std::optional<Word> tolerance = useful_tolerance(any_table.tail_variance, expected.size());
  if (!tolerance) {
    inspection.note("phases not checked");
    return false;
  }

  harness::Comparison comparison("output phase", {{"ciphertext"}}, *tolerance);
  for (const ExpectedPhase& output : expected) {
    comparison.add(output.ciphertext, {&output.phase, 1}, {&phases[output.ciphertext], 1});
  }
  comparison.conclude();

  conditions.largest_table_value = largest_table_value;
  const BootstrapErrors errors(keys, conditions, expected, phases);
  // A result holds one variance. The random tables come first, since their limit is sharper.
  std::optional<harness::NoiseResult> reported;
  for (const ErrorSample* sample : {&errors.random_tables, &errors.lookup_tables}) {
    if (sample->errors.empty()) continue;
    const harness::NoiseResult noise = check_variance(*sample, inspection);
    if (!reported) reported = noise;
  }
  if (reported) inspection.report(*reported);
  if (reported && keys.backend().black_box) note_black_box(*reported, inspection);
  return true;
}

void check_ciphertexts(const std::string& stage, const backends::Job& job,
                       std::span<const size_t> positions, const LweList& expected) {
  const size_t width = expected.width();
  harness::Comparison comparison(stage, {{"ciphertext"}, {"word", width}}, 0, job.word_bits());
  for (size_t i = 0; i < positions.size(); ++i) {
    comparison.add(positions[i] * width, expected[i], job.read(positions[i] * width, width));
  }
  comparison.conclude();
}

void compare_each_phase(const backends::Job& job, std::span<const Word> secret,
                        std::span<const ExpectedPhase> expected, Word tolerance) {
  const size_t width = secret.size() + 1;
  harness::Comparison comparison("output phase", {{"ciphertext"}}, tolerance);
  for (const ExpectedPhase& output : expected) {
    const Word phase =
        written_phase(job, job.read(output.ciphertext * width, width), output.ciphertext, secret);
    comparison.add(output.ciphertext, {&output.phase, 1}, {&phase, 1});
  }
  comparison.conclude();
}

double checked_bits(std::span<const ExpectedPhase> expected, Word tolerance) {
  const auto telling = std::ranges::count_if(expected, [&](const ExpectedPhase& output) {
    return harness::distance<Word>(output.phase, 0) > tolerance;
  });
  // A random phase is within the tolerance with a chance of twice the tolerance.
  return static_cast<double>(telling) * (kWordBits - 1 - std::log2(std::max<Word>(tolerance, 1)));
}

void check_unnamed_rows(const backends::Job& job, const backends::IndexArray& output_indices,
                        size_t width) {
  if (output_indices.indices.empty()) return;
  std::vector<bool> is_named(job.output_words() / width);
  for (const std::uint32_t row : output_indices.indices) is_named[row] = true;
  for (size_t row = 0; row < is_named.size(); ++row) {
    if (is_named[row] || job.read(row * width, width) == std::vector(width, job.poison())) continue;
    throw harness::WrongResult(
        {"output", fmt::format("row {} was written, but no item names it", row)});
  }
}

bool check_bootstrapped(const backends::Job& job, const KeyMaterial& keys, KeyChoice key,
                        std::span<const ExpectedPhase> expected, harness::Inspection& inspection,
                        double largest_table_value) {
  const std::optional<Word> tolerance = phase_tolerance(keys, key, job.product(), expected.size());
  if (inspection.is_brief()) {
    if (!tolerance) return false;
    compare_each_phase(job, keys.secrets().of(key), expected, *tolerance);
  } else if (!check_phases(job, keys, key, expected, inspection, largest_table_value) ||
             !tolerance) {
    return false;
  }
  inspection.add_checked_bits(checked_bits(expected, *tolerance));
  return true;
}

BootstrapSample::BootstrapSample(const backends::BootstrapTask& of, std::vector<size_t> chosen,
                                 const backends::IndexArray& input_indices)
    : task(of), items(std::move(chosen)), small(task.inputs.select(input_indices.at(items))) {
  if (task.keyswitches_first()) small = reference::keyswitch(*task.keys, small);
  const Parameters& set = task.keys->parameters();
  if (set.companions.drift)
    reduced = reference::reduce_drift(*task.keys->companions().drift, small);
  degrees = reference::switch_modulus(set, before_switch());
}

std::vector<ExpectedPhase> BootstrapSample::phases(
    const backends::IndexArray& table_indices, const backends::IndexArray& output_indices) const {
  // The values of a lookup table are multiples of half the distance between plaintexts.
  const auto is_no_plaintext = [grain = task.keys->parameters().delta() / 2](Word word) {
    return word % grain != 0;
  };
  std::vector<ExpectedPhase> expected(items.size());
  parallel_for(items.size(), [&](size_t i) {
    const auto table = task.tables[table_indices[items[i]]];
    expected[i] = {.ciphertext = output_indices[items[i]],
                   .phase = reference::noiseless_phase(*task.keys, degrees[i], table),
                   .random_table = std::ranges::any_of(table, is_no_plaintext)};
  });
  return expected;
}

void require_decryptable(const KeyMaterial& keys, bool with_keyswitch, size_t count) {
  // This assumes the standard switch, which is the noisiest unbiased one unless the key is ternary
  // or sparse.
  Parameters standard = keys.parameters();
  standard.modulus_switch = ModulusSwitch::kStandard;
  double variance =
      noise::kBlackBoxSlack *
      std::max(noise::modulus_switch_moments(standard, keys.secrets()).variance,
               noise::modulus_switch_moments(keys.parameters(), keys.secrets()).variance);
  if (with_keyswitch) {
    variance += noise::keyswitch_noise_model(keys).tail_variance +
                output_noise(keys, KeyChoice::kLarge, noise::Product::kFft).limit;
  } else {
    variance += noise::noise_variance(standard.lwe_noise, standard.small_modulus_bits());
  }
  if (tolerance_for(variance, count) >= standard.delta() / 2) {
    throw Unsupported("the set is too noisy to judge a black box by what it decrypts to");
  }
}

void check_keyswitch_phases(const backends::KeyswitchTask& task, std::span<const size_t> items,
                            const backends::Job& job, harness::Inspection& inspection) {
  const SecretKeys& secrets = task.keys->secrets();
  ErrorSample sample{.model = noise::keyswitch_noise_model(*task.keys)};
  // The tolerance is to be z sigma + |mean|, where z is largest_z_score(). useful_tolerance()
  // multiplies a deviation by z, so it is given sigma + |mean| / z.
  const double mean_per_deviation =
      std::abs(sample.model.mean) / noise::largest_z_score(items.size());
  const std::optional<Word> tolerance = useful_tolerance(
      std::pow(std::sqrt(sample.model.tail_variance) + mean_per_deviation, 2), items.size());
  if (!tolerance) throw Unsupported(kTooNoisyToCheck);

  std::vector<ExpectedPhase> expected;
  for (const size_t item : items) {
    expected.push_back({task.output_indices[item],
                        reference::phase(task.inputs[task.input_indices[item]], secrets.large)});
  }
  compare_each_phase(job, secrets.small, expected, *tolerance);
  inspection.add_checked_bits(checked_bits(expected, *tolerance));
  if (inspection.is_brief()) return;

  const std::vector<Word> phases = read_phases(job, secrets.small);
  for (const ExpectedPhase& output : expected) {
    sample.errors.push_back(to_turns(phases[output.ciphertext] - output.phase));
  }
  const harness::NoiseResult noise = check_variance(sample, inspection);
  inspection.report(noise);
  note_black_box(noise, inspection);
}

void note_black_box(const harness::NoiseResult& noise, harness::Inspection& inspection) {
  constexpr std::string_view kJudged = "black box, judged only by decryption and noise";
  // The variance is taken about the errors' own mean, so with few outputs it says nothing.
  if (noise.samples < harness::kFewestNoiseSamplesShown)
    return inspection.note(std::string(kJudged));
  inspection.note(fmt::format("{}: variance {} in {} outputs, where the model has {}", kJudged,
                              io::power_text(noise.variance), noise.samples,
                              io::power_text(noise.predicted)));
}

}  // namespace fhegpu::checks
