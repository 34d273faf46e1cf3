// Judge::run() holds the rules for one case, in the order in which they apply.

#include "app/harness/regression.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/harness/slowdown.hpp"

namespace fhegpu::harness {
namespace {

/// The quantile of the samples that stands for their slow tail.
constexpr double kTailQuantile = 0.95;
/// Key setup and the first call are timed only once, so only a large change in them means anything.
constexpr double kSetupSlowdown = 3;
constexpr double kSetupFloorMs = 1;
/// The growth in memory that is reported if the rules have no threshold for it.
constexpr double kReportedMemoryGrowth = 0.1;
/// The driver hands out device memory in pages of this size.
constexpr size_t kDevicePageBytes = size_t{2} << 20;

/// Whether the variance has grown by more than sampling explains. The noise depends on the keys, so
/// under other keys the baseline's variance is scaled by the ratio of the two predictions, and may
/// be off by the formula's own slack.
bool noise_has_grown(const NoiseResult& before, const NoiseResult& now, bool same_keys) {
  const double by_keys = same_keys ? 1 : noise::kFormulaSlack * now.predicted / before.predicted;
  return now.variance >
         before.variance * by_keys * largest_variance_ratio(now.samples, before.samples);
}

/// Returns the verdict on a case in which the test found no slowdown.
Verdict passing_verdict(const Timing& before, const Timing& now, double threshold) {
  if (is_longer(now.median_ms, before.median_ms, threshold)) return Verdict::kUnclear;
  return is_longer(median_bounds(before).low, median_bounds(now).high, threshold) ? Verdict::kFaster
                                                                                  : Verdict::kSame;
}

/// Fills in one finding. Of the verdicts that apply, it keeps the worst.
class Judge {
 public:
  Judge(Finding& finding, const GateRules& rules, bool same_keys)
      : finding_(finding), rules_(rules), same_keys_(same_keys) {}

  void run() {
    const CaseResult* const before = finding_.baseline;
    const CaseResult* const now = finding_.current;
    const bool had_run = before != nullptr && before->status != Status::kSkipped;
    if (now == nullptr) return raise_verdict(had_run ? Verdict::kMissing : Verdict::kNotRun);
    if (now->status == Status::kFail) return raise_verdict(Verdict::kWrong, now->reason);
    if (now->status == Status::kSkipped) {
      if (had_run) return raise_verdict(Verdict::kMissing, now->reason);
      return raise_verdict(now->refused ? Verdict::kError : Verdict::kNotRun, now->reason);
    }
    if (rules_.require_steady && now->timing) judge_fitness(*now->timing);
    if (!had_run || before->status == Status::kFail) return leave_ungated(Verdict::kNew);

    if (before->noise) judge_noise(*before->noise, now->noise);
    if (!before->timing) {
      if (now->timing) leave_ungated(Verdict::kNotGated, "the baseline did not time it");
      return;
    }
    if (!now->timing) return raise_verdict(Verdict::kMissing, "it was not timed");
    judge_samples(*before->timing, *now->timing);
    judge_overheads(*before->timing, *now->timing);
    remark_on_kernel(*before, *now);
  }

 private:
  void raise_verdict(Verdict verdict, std::string remark = {}) {
    finding_.verdict = std::max(finding_.verdict, verdict);
    if (!remark.empty()) finding_.remarks.push_back(std::move(remark));
  }

  /// Records that the baseline has nothing to hold the case to, which fails it if the rules require
  /// a baseline.
  void leave_ungated(Verdict verdict, std::string remark = {}) {
    finding_.is_gated = false;
    raise_verdict(rules_.require_baseline ? Verdict::kNoBaseline : verdict, std::move(remark));
  }

  /// Judges whether the current timing is fit to become a baseline.
  void judge_fitness(const Timing& timing) {
    std::string cause;
    if (mostly_throttled(timing)) {
      cause = fmt::format("no baseline, since {} of its {} samples were throttled",
                          timing.throttled_samples, timing.samples_ms.size());
    } else if (is_unsteady(timing, rules_.threshold)) {
      const auto [low, high] = median_interval(timing.samples_ms);
      cause = fmt::format("too noisy for a baseline: its median may be from {:.3g} to {:.3g} ms",
                          low, high);
    }
    finding_.is_unfit_for_a_baseline = !cause.empty();
    if (!cause.empty()) raise_verdict(Verdict::kUnsteady, std::move(cause));
  }

  void judge_noise(const NoiseResult& before, const std::optional<NoiseResult>& now) {
    if (!now)
      return raise_verdict(Verdict::kSame, "the baseline has a variance, and this run has none");
    if (!noise_has_grown(before, *now, same_keys_)) return;
    raise_verdict(Verdict::kNoisier,
                  fmt::format("the variance grew from 2^{:.2f} to 2^{:.2f}",
                              std::log2(before.variance), std::log2(now->variance)));
  }

  void judge_samples(const Timing& before, const Timing& now) {
    const SlowdownTest test(before, now, rules_.threshold);
    finding_.slower_processes = test.slower_processes();
    const Verdict verdict =
        test.finds_a_slowdown() ? Verdict::kSlower : passing_verdict(before, now, rules_.threshold);
    raise_verdict(verdict);
    if (verdict != Verdict::kSlower && mostly_throttled(before) && !mostly_throttled(now)) {
      // At its full clock, the GPU could run slower code in less time than the baseline took.
      leave_ungated(Verdict::kNotGated, "most of the baseline's samples were throttled");
    }
    if (test.processes() > 1 && !test.is_clear()) {
      raise_verdict(test.slower_processes() > 0 ? Verdict::kUnclear : verdict,
                    "the retries ended before the verdict was clear");
    }
    if (verdict >= Verdict::kUnclear && now.throttled_samples > 0) {
      raise_verdict(verdict, fmt::format("{} throttled samples", now.throttled_samples));
    }
    if (verdict == Verdict::kUnclear && is_unsteady(before, rules_.threshold)) {
      raise_verdict(verdict, "the baseline is too noisy to tell");
    }
    if (const double slowest = median_bounds(before).high;
        verdict == Verdict::kUnclear && !before.processes.empty() &&
        is_longer(slowest, before.median_ms, rules_.threshold)) {
      raise_verdict(verdict, fmt::format("the baseline's own processes took up to {:.0f}% longer",
                                         100 * (slowest / before.median_ms - 1)));
    }
    const double old_tail = quantile(before.samples_ms, kTailQuantile);
    const double new_tail = quantile(now.samples_ms, kTailQuantile);
    if (is_clearly_longer(new_tail, std::max(old_tail, now.median_ms), rules_.threshold)) {
      raise_verdict(
          Verdict::kUnclear,
          fmt::format("a slower tail: the {:.0f}th percentile is {:.1f} times the baseline's",
                      100 * kTailQuantile, new_tail / old_tail));
    }
  }

  /// A change of kernel is no fault, but it is the first thing to know about a change of time.
  void remark_on_kernel(const CaseResult& before, const CaseResult& now) {
    const auto kernel = [](const CaseResult& result) {
      return result.configuration.empty() ? result.variant : result.configuration;
    };
    if (before.is_reproducible && !now.is_reproducible && now.status == Status::kPass) {
      raise_verdict(Verdict::kSame, "only the baseline promises reproducible words");
    }
    // Different backends have different kernels, as their comparison's reader knows.
    if (before.backend != now.backend || kernel(before) == kernel(now)) return;
    raise_verdict(Verdict::kSame, fmt::format("the configuration changed from {} to {}",
                                              kernel(before), kernel(now)));
  }

  void judge_overheads(const Timing& before, const Timing& now) {
    judge_memory("scratch memory", before.scratch_bytes, now.scratch_bytes, 0);
    if (!before.overheads || !now.overheads) return;
    const Overheads& old_costs = *before.overheads;
    const Overheads& new_costs = *now.overheads;
    if (old_costs.device_bytes && new_costs.device_bytes) {
      judge_memory("device memory", *old_costs.device_bytes, *new_costs.device_bytes,
                   kDevicePageBytes);
    }
    judge_setup("key setup", old_costs.key_setup_ms, new_costs.key_setup_ms);
    // A first call that is only as slow as the later ones tells nothing new.
    if (new_costs.first_call_ms >= kSetupSlowdown * now.median_ms) {
      judge_setup("the first call", old_costs.first_call_ms, new_costs.first_call_ms);
    }
  }

  /// `resolution` is the growth in bytes that cannot be told from none.
  void judge_memory(std::string_view what, size_t before, size_t now, size_t resolution) {
    const double allowed = rules_.memory_threshold.value_or(kReportedMemoryGrowth);
    if (now <= before + resolution ||
        static_cast<double>(now) <= static_cast<double>(before) * (1 + allowed)) {
      return;
    }
    raise_verdict(rules_.memory_threshold ? Verdict::kLarger : Verdict::kSame,
                  fmt::format("{} grew from {} to {} bytes", what, before, now));
  }

  void judge_setup(std::string_view what, double before_ms, double now_ms) {
    if (now_ms < std::max(kSetupSlowdown * before_ms, before_ms + kSetupFloorMs)) return;
    raise_verdict(Verdict::kSame,
                  fmt::format("{} grew from {:.1f} to {:.1f} ms", what, before_ms, now_ms));
  }

  Finding& finding_;
  const GateRules& rules_;
  bool same_keys_;
};

}  // namespace

const char* verdict_name(Verdict verdict) {
  constexpr std::array kNames{"same",    "faster",      "unclear",  "new",    "not gated",
                              "not run", "no baseline", "unsteady", "larger", "slower",
                              "missing", "error",       "noisier",  "wrong"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::string Finding::reason() const { return fmt::to_string(fmt::join(remarks, "; ")); }

std::optional<double> Finding::time_ratio() const {
  if (baseline == nullptr || current == nullptr || !baseline->timing || !current->timing) return {};
  return current->timing->median_ms / baseline->timing->median_ms;
}

std::optional<Change> Finding::change() const {
  if (baseline == nullptr || current == nullptr) return {};
  if (baseline->timing && current->timing) {
    const Interval before = median_bounds(*baseline->timing);
    const Interval now = median_bounds(*current->timing);
    return Change{current->timing->median_ms / baseline->timing->median_ms,
                  {now.low / before.high, now.high / before.low}};
  }
  if (baseline->timing || current->timing || !baseline->noise || !current->noise) return {};
  const double ratio = current->noise->variance / baseline->noise->variance;
  const auto [low, high] =
      variance_ratio_factors(current->noise->samples, baseline->noise->samples);
  return Change{ratio, {ratio * low, ratio * high}};
}

size_t Finding::processes() const {
  if (current == nullptr || !current->timing) return 0;
  return std::max<size_t>(1, current->timing->processes.size());
}

size_t RunComparison::not_gated() const {
  return std::ranges::count(findings, false, &Finding::is_gated);
}

std::optional<std::string> why_no_baseline(const RunResults& run) {
  if (std::ranges::count(run.cases, Status::kPass, &CaseResult::status) > 0) return {};
  return "no case in it passed, so it is no baseline";
}

bool RunComparison::passed() const {
  return current.context.unfinished == 0 &&
         std::ranges::none_of(findings, fails_the_gate, &Finding::verdict);
}

RunComparison compare_runs(const RunResults& baseline, const RunResults& current,
                           const GateRules& rules) {
  std::vector<Finding> findings;
  std::map<CaseKey, size_t> places;
  const auto finding_of = [&](const CaseResult& result) -> Finding& {
    const auto [place, is_new] = places.try_emplace(result.key(), findings.size());
    if (is_new) findings.push_back({result.key(), nullptr, nullptr});
    return findings[place->second];
  };
  for (const CaseResult& result : baseline.cases) finding_of(result).baseline = &result;
  for (const CaseResult& result : current.cases) finding_of(result).current = &result;

  const bool same_keys = have_the_same_keys(baseline.context, current.context);
  for (Finding& finding : findings) Judge(finding, rules, same_keys).run();
  return {baseline, current, rules, std::move(findings), remarks_on(baseline, current)};
}

RunResults run_to_remeasure(const RunComparison& comparison) {
  std::set<CaseKey> flagged;
  for (const Finding& finding : comparison.findings) {
    // One scattered measurement must not clear a slowdown, so an unclear one is repeated too.
    const bool may_be_slower = finding.verdict == Verdict::kUnclear &&
                               finding.time_ratio() > 1 + comparison.rules.threshold;
    if (may_be_slower || finding.verdict == Verdict::kSlower ||
        finding.verdict == Verdict::kUnsteady) {
      flagged.insert(finding.key);
    }
  }
  RunResults run = comparison.current;
  run.context.unfinished += std::erase_if(
      run.cases, [&](const CaseResult& result) { return flagged.contains(result.key()); });
  return run;
}

}  // namespace fhegpu::harness
