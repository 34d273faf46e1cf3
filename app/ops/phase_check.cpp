#include "app/ops/phase_check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/ops/bounds.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

constexpr size_t kWordsPerRead = size_t{4} << 20;
/// A bound of a quarter turn passes half of all random phases, so it would check nothing.
constexpr Word kUselessTolerance = Word{1} << 62;

}  // namespace

NoiseModel output_noise(const KeySource& keys, KeyChoice key, Product product) {
  const Parameters& set = keys.parameters();
  const KeyWeights weights = KeyWeights::of(keys.secrets());
  const double keyswitch = key == KeyChoice::kSmall ? keyswitch_variance(keys) : 0;
  return {.predicted = bootstrap_variance(set, weights, product) + keyswitch,
          .limit = bootstrap_variance_limit(set, weights, product) + kFormulaSlack * keyswitch};
}

std::optional<Word> phase_tolerance(const KeySource& keys, KeyChoice key, Product product,
                                    size_t count) {
  const Word tolerance = tolerance_for(output_noise(keys, key, product).limit, count);
  if (tolerance > kUselessTolerance) return {};
  return tolerance;
}

std::vector<Word> read_phases(const Job& job, std::span<const Word> secret) {
  const size_t width = secret.size() + 1;
  const size_t count = job.output_bytes() / sizeof(Word) / width;
  const size_t per_read = kWordsPerRead / width + 1;
  std::vector<Word> phases;
  for (size_t first = 0; first < count; first += per_read) {
    const LweList lwes(job.read(first * width, std::min(per_read, count - first) * width), width);
    for (size_t c = 0; c < lwes.count(); ++c) {
      if (const auto unwritten = std::ranges::count(lwes[c], kPoisoned<Word>); unwritten > 0) {
        throw WrongResult(
            {.stage = "output",
             .summary = fmt::format("{} of {} words of ciphertext {} were never written", unwritten,
                                    width, first + c),
             .patterns = {"never written"}});
      }
      phases.push_back(reference::phase(lwes[c], secret));
    }
  }
  return phases;
}

bool check_phases(const Job& job, const KeySource& keys, KeyChoice key,
                  std::span<const ExpectedPhase> expected, Inspection& inspection) {
  const Parameters& set = keys.parameters();
  const bool keyswitched = key == KeyChoice::kSmall;
  const std::vector<Word> phases =
      read_phases(job, keyswitched ? keys.secrets().small : keys.secrets().large);

  const size_t count = expected.size();
  const NoiseModel noise = output_noise(keys, key, job.product());
  const Word tolerance = tolerance_for(noise.limit, count);
  if (tolerance > set.delta() / 2) inspection.note("the set is too noisy to decrypt reliably");
  if (tolerance > kUselessTolerance) {
    inspection.note("phases not checked");
    return false;
  }

  Comparison comparison("output phase", {{"ciphertext"}}, tolerance);
  std::vector<double> errors;
  errors.reserve(count);
  for (const auto& [ciphertext, phase] : expected) {
    comparison.add(ciphertext, {&phase, 1}, {&phases[ciphertext], 1});
    errors.push_back(to_turns(phases[ciphertext] - phase));
  }
  comparison.conclude();
  check_variance(errors, noise, inspection);
  return true;
}

void check_ciphertexts(const std::string& stage, const Job& job, std::span<const size_t> positions,
                       const LweList& expected) {
  const size_t width = expected.width();
  Comparison comparison(stage, {{"ciphertext"}, {"word", width}});
  for (size_t i = 0; i < positions.size(); ++i) {
    comparison.add(positions[i] * width, expected[i], job.read(positions[i] * width, width));
  }
  comparison.conclude();
}

}  // namespace fhegpu::ops
