#include "app/checks/phase_check.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "app/checks/black_box.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/output_rows.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

constexpr size_t kWordsPerRead = size_t{4} << 20;

BootstrapConditions conditions_of(const KeyMaterial& keys, KeyChoice key, Product product) {
  BootstrapConditions conditions{product};
  if (key == KeyChoice::kSmall) conditions.keyswitch = keyswitch_noise_model(keys);
  return conditions;
}

}  // namespace

NoiseModel output_noise(const KeyMaterial& keys, KeyChoice key, Product product) {
  NoiseModel model = bootstrap_noise_model(keys, conditions_of(keys, key, product));
  model.limit = model.tail_variance;
  return model;
}

std::optional<Word> phase_tolerance(const KeyMaterial& keys, KeyChoice key, Product product,
                                    size_t count) {
  return useful_tolerance(output_noise(keys, key, product).limit, count);
}

BootstrapErrors::BootstrapErrors(const KeyMaterial& keys, BootstrapConditions conditions,
                                 std::span<const ExpectedPhase> expected,
                                 std::span<const Word> phases) {
  // Outputs of random tables read the same coefficient if their phases are equal up to a sign.
  std::map<Word, size_t> readers;
  size_t most_readers = 1;
  for (const auto& [ciphertext, phase, random_table] : expected) {
    (random_table ? random_tables : lookup_tables)
        .errors.push_back(to_turns(phases[ciphertext] - phase));
    if (random_table) most_readers = std::max(most_readers, ++readers[std::min(phase, -phase)]);
  }
  lookup_tables.model = bootstrap_noise_model(keys, conditions);
  conditions.largest_table_value.reset();
  conditions.table_coefficients = std::max<size_t>(1, random_tables.errors.size() / most_readers);
  random_tables.model = bootstrap_noise_model(keys, conditions);
}

double mean_square_at_rotation(const KeyMaterial& keys, double variance_of_sum) {
  const auto mean_square = [](const NoiseModel& model) {
    return model.tail_variance + model.mean * model.mean;
  };
  const bool keyswitches_first = keys.parameters().key_choice == KeyChoice::kBig;
  const double keyswitch = keyswitches_first ? mean_square(keyswitch_noise_model(keys)) : 0;
  return variance_of_sum + keyswitch + mean_square(modulus_switch_noise_model(keys));
}

CircuitBounds circuit_bounds(const KeyMaterial& keys, Product product, size_t count) {
  const Parameters& set = keys.parameters();
  const Word half_step = set.delta() / 2;
  const double wire = output_noise(keys, set.key_choice, product).limit;
  const auto at_rotation = [&](double variance_of_sum) {
    return tolerance_for(mean_square_at_rotation(keys, variance_of_sum), count);
  };
  if (at_rotation(wire) >= half_step) throw Unsupported(kTooNoisyToCheck);
  return {.wire_tolerance = tolerance_for(wire, count),
          .sum_margin = half_step - at_rotation(0),
          .lookups_are_sure = at_rotation(std::pow(set.largest_norm(), 2) * wire) < half_step};
}

void require_written(const Job& job, std::span<const Word> lwe, size_t ciphertext) {
  // One word of 32 bits equals the poison by chance more often than a false alarm may come.
  const auto unwritten = std::ranges::count(lwe, job.poison());
  if (unwritten * job.word_bits() >= kWordBits) {
    throw WrongResult({.stage = "output",
                       .summary = fmt::format("{} of {} words of ciphertext {} were never written",
                                              unwritten, lwe.size(), ciphertext),
                       .patterns = {"never written"}});
  }
}

Word written_phase(const Job& job, std::span<const Word> lwe, size_t ciphertext,
                   std::span<const Word> secret) {
  require_written(job, lwe, ciphertext);
  return reference::phase(lwe, secret);
}

std::vector<Word> read_phases(const Job& job, std::span<const Word> secret) {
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

bool check_phases(const Job& job, const KeyMaterial& keys, KeyChoice key,
                  std::span<const ExpectedPhase> expected, Inspection& inspection,
                  double largest_table_value) {
  const std::vector<Word> phases = read_phases(job, keys.secrets().of(key));

  BootstrapConditions conditions = conditions_of(keys, key, job.product());
  const NoiseModel any_table = bootstrap_noise_model(keys, conditions);
  if (tolerance_for(any_table.predicted, expected.size()) > keys.parameters().delta() / 2) {
    inspection.note("the set is too noisy to decrypt reliably");
  }
  const std::optional<Word> tolerance = useful_tolerance(any_table.tail_variance, expected.size());
  if (!tolerance) {
    inspection.note("phases not checked");
    return false;
  }

  Comparison comparison("output phase", {{"ciphertext"}}, *tolerance);
  for (const ExpectedPhase& output : expected) {
    comparison.add(output.ciphertext, {&output.phase, 1}, {&phases[output.ciphertext], 1});
  }
  comparison.conclude();

  conditions.largest_table_value = largest_table_value;
  const BootstrapErrors errors(keys, conditions, expected, phases);
  // A result holds one variance. That of random tables has the sharper limit.
  std::optional<NoiseResult> reported;
  for (const ErrorSample* sample : {&errors.random_tables, &errors.lookup_tables}) {
    if (sample->errors.empty()) continue;
    const NoiseResult noise = check_variance(*sample, inspection);
    if (!reported) reported = noise;
  }
  if (reported) inspection.report(*reported);
  if (reported && keys.parameters().black_box) note_black_box(*reported, inspection);
  return true;
}

void check_ciphertexts(const std::string& stage, const Job& job, std::span<const size_t> positions,
                       const LweList& expected) {
  const size_t width = expected.width();
  Comparison comparison(stage, {{"ciphertext"}, {"word", width}}, 0, job.word_bits());
  for (size_t i = 0; i < positions.size(); ++i) {
    comparison.add(positions[i] * width, expected[i], job.read(positions[i] * width, width));
  }
  comparison.conclude();
}

}  // namespace fhegpu::ops
