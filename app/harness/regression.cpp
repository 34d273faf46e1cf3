#include "app/harness/regression.hpp"

#include <array>
#include <map>

#include <fmt/format.h>

#include "app/harness/statistics.hpp"

namespace fhegpu {
namespace {

struct Judgement {
  Verdict verdict;
  std::string reason{};
};

/// Under other keys the prediction moves with their weights, and what is left is the formula's
/// error.
bool noise_has_grown(const NoiseResult& before, const NoiseResult& now, bool same_keys) {
  const double by_keys = same_keys ? 1 : kFormulaSlack * now.predicted / before.predicted;
  return now.variance >
         before.variance * by_keys * largest_variance_ratio(now.samples, before.samples);
}

bool mostly_throttled(const Timing& timing) {
  return 2 * timing.throttled_samples > timing.samples_ms.size();
}

Judgement judge_time(const Timing& before, const Timing& now, double threshold) {
  const Interval old_median = median_interval(before.samples_ms);
  const Interval new_median = median_interval(now.samples_ms);
  const std::string throttled =
      now.throttled_samples > 0 ? fmt::format("{} throttled samples", now.throttled_samples) : "";
  const bool held_down = mostly_throttled(now) && !mostly_throttled(before);
  if (new_median.low > old_median.high * (1 + threshold) && !held_down) {
    return {Verdict::kSlower, throttled};
  }
  if (now.median_ms > before.median_ms * (1 + threshold)) return {Verdict::kUnclear, throttled};
  return {old_median.low > new_median.high * (1 + threshold) ? Verdict::kFaster : Verdict::kSame};
}

Judgement judge(const CaseResult* before, const CaseResult* now, double threshold, bool same_keys) {
  if (now != nullptr && now->status == Status::kFail) return {Verdict::kWrong, now->reason};
  const bool had_run = before != nullptr && before->status != Status::kSkipped;
  if (now == nullptr || now->status == Status::kSkipped) {
    return {had_run ? Verdict::kMissing : Verdict::kNotRun, now == nullptr ? "" : now->reason};
  }
  if (!had_run || before->status == Status::kFail) return {Verdict::kNew};

  if (before->noise && now->noise && noise_has_grown(*before->noise, *now->noise, same_keys)) {
    return {Verdict::kNoisier,
            fmt::format("the variance grew from 2^{:.2f} to 2^{:.2f}",
                        std::log2(before->noise->variance), std::log2(now->noise->variance))};
  }
  if (!before->timing) return {Verdict::kSame};
  if (!now->timing) return {Verdict::kMissing, "it was not timed"};
  return judge_time(*before->timing, *now->timing, threshold);
}

}  // namespace

const char* verdict_name(Verdict verdict) {
  constexpr std::array kNames{"same",   "faster",  "unclear", "new",  "not run",
                              "slower", "missing", "noisier", "wrong"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::optional<double> Finding::time_ratio() const {
  if (baseline == nullptr || current == nullptr || !baseline->timing || !current->timing) return {};
  return current->timing->median_ms / baseline->timing->median_ms;
}

std::vector<Finding> compare_runs(const RunResults& baseline, const RunResults& current,
                                  double threshold) {
  std::vector<Finding> findings;
  std::map<CaseKey, size_t> places;
  const auto finding_of = [&](const CaseResult& result) -> Finding& {
    const auto [place, is_new] = places.try_emplace(result.key(), findings.size());
    if (is_new) findings.push_back({result.key(), nullptr, nullptr});
    return findings[place->second];
  };
  for (const CaseResult& result : baseline.cases) finding_of(result).baseline = &result;
  for (const CaseResult& result : current.cases) finding_of(result).current = &result;

  for (Finding& finding : findings) {
    const auto [verdict, reason] = judge(finding.baseline, finding.current, threshold,
                                         baseline.context.seed == current.context.seed);
    finding.verdict = verdict;
    finding.reason = reason;
  }
  return findings;
}

}  // namespace fhegpu
