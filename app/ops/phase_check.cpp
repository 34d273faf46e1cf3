#include "app/ops/phase_check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/harness/statistics.hpp"
#include "app/ops/bounds.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

constexpr size_t kWordsPerRead = size_t{4} << 20;
/// A bound of a quarter turn passes half of all random phases, so it would check nothing.
constexpr Word kUselessTolerance = Word{1} << 62;

/// The phase of every output.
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
            {"extraction", fmt::format("{} of {} words of ciphertext {} were never written",
                                       unwritten, width, first + c)});
      }
      phases.push_back(reference::phase(lwes[c], secret));
    }
  }
  return phases;
}

}  // namespace

bool check_phases(const Job& job, const KeySource& keys, KeyChoice key,
                  std::span<const ExpectedPhase> expected, Inspection& inspection) {
  const Parameters& set = keys.parameters();
  const bool keyswitched = key == KeyChoice::kSmall;
  const std::vector<Word> phases =
      read_phases(job, keyswitched ? keys.secrets().small : keys.secrets().large);

  const KeyWeights weights = KeyWeights::of(keys.secrets());
  const size_t count = expected.size();
  NoiseResult noise{.samples = count,
                    .variance = 0,
                    .predicted = bootstrap_variance(set, weights, job.product()),
                    .limit = bootstrap_variance_limit(set, weights, job.product()),
                    .detectable = 0};
  if (keyswitched) {
    noise.predicted += keyswitch_variance(set, weights);
    noise.limit += keyswitch_variance_limit(set, weights);
  }
  noise.detectable = noise.limit * largest_chi_squared(count) / static_cast<double>(count);

  const Word tolerance = tolerance_for(noise.limit, count);
  if (tolerance > set.delta() / 2) inspection.note("the set is too noisy to decrypt reliably");
  if (tolerance > kUselessTolerance) {
    inspection.note("phases not checked");
    return false;
  }

  Comparison comparison("output phase", {{"ciphertext"}}, tolerance);
  for (const auto& [ciphertext, phase] : expected) {
    comparison.add(ciphertext, {&phase, 1}, {&phases[ciphertext], 1});
    noise.variance +=
        std::pow(to_turns(phases[ciphertext] - phase), 2) / static_cast<double>(count);
  }
  comparison.conclude();

  inspection.report(noise);
  if (noise.variance > noise.detectable) {
    throw WrongResult(
        {"output noise",
         fmt::format("the variance of {} outputs is 2^{:.2f}; the limit is 2^{:.2f}, or "
                     "2^{:.2f} with sampling error",
                     count, std::log2(noise.variance), std::log2(noise.limit),
                     std::log2(noise.detectable))});
  }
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
