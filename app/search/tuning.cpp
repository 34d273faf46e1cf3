#include "app/search/tuning.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "app/harness/runner.hpp"
#include "app/model/host.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/keys.hpp"

namespace fhegpu::search {
namespace {

using backends::Candidate;

/// The most configurations that are timed for one batch size.
constexpr size_t kMostTrials = 40;
/// The model is seldom off by more than this factor between two configurations, so one that it puts
/// further behind the best is not worth compiling.
constexpr double kWorstPrediction = 1.6;
/// A challenger must beat the planner's choice by this factor, which noise alone does not.
constexpr double kLeastGain = 1.01;

/// Returns the set with so few steps that a run takes about kRunMs, if it would take longer. Every
/// step is the same work, so the time scales. A run of that length is still long enough for its
/// launches not to count.
Parameters shortened(Parameters set, double predicted_ms) {
  constexpr double kRunMs = 20;
  constexpr size_t kFewestSteps = 32;
  const auto steps = static_cast<size_t>(static_cast<double>(set.steps()) * kRunMs / predicted_ms);
  set.lwe_dimension = std::min(set.steps(), std::max(kFewestSteps, steps)) * set.grouping_factor;
  return set;
}

/// Times and checks the configurations of one request.
class Tuner {
 public:
  Tuner(backends::Backend& backend, const TuningRequest& request, double predicted_ms)
      : backend_(backend),
        request_(request),
        keys_(
            std::make_shared<reference::Keys>(shortened(request.set, predicted_ms), request.seed)),
        id_{.op = "pbs", .params = request.set.name, .batch = request.batch},
        subject_(ops::kPbs.make(id_, keys_, request.seed)) {}

  /// Times the candidates in turn until the time is up. The host's threads compile a group of them
  /// first, since a compilation takes a second and must not disturb a timing.
  void time_all(std::span<const Candidate> candidates, std::vector<Trial>& trials) const {
    const auto may_go_on = [&] {
      return trials.empty() || (std::chrono::steady_clock::now() < request_.deadline &&
                                request_.proceed(trials.size()));
    };
    double best_ms = INFINITY;
    while (!candidates.empty() && may_go_on()) {
      const auto group = candidates.first(std::min(host_threads(), candidates.size()));
      candidates = candidates.subspan(group.size());
      parallel_for(group.size(), [&](size_t i) {
        try {
          backend_.compile(request_.set, group[i].configuration);
        } catch (const BackendError&) {
          return;  // Its trial meets the same error, and records it.
        }
      });
      // What has been compiled is timed even after the deadline, since that costs much less.
      for (const Candidate& candidate : group) {
        if (!trials.empty() && !request_.proceed(trials.size())) return;
        Trial& trial = trials.emplace_back(candidate, INFINITY);
        try {
          trial.measured_ms = time(candidate, best_ms);
        } catch (const BackendError& error) {
          trial.problem = error.what();
        }
        best_ms = std::min(best_ms, trial.measured_ms);
      }
    }
  }

  /// Runs `verify` on a trial, and records why it did not pass.
  bool passes(Trial& trial) const {
    harness::Runner runner(backend_, {harness::Purpose::kVerify, request_.seed});
    const harness::CaseResult result =
        runner.run({&ops::kPbs, id_, keys_, trial.candidate.configuration, true, {}});
    trial.problem = result.reason;
    trial.is_wrong = result.status == harness::Status::kFail;
    return result.status == harness::Status::kPass;
  }

 private:
  /// Returns the median of a few runs with a flushed cache, as `bench` makes them. A candidate that
  /// is far behind `best_ms` gets only one.
  [[nodiscard]] double time(const Candidate& candidate, double best_ms) const {
    constexpr size_t kRuns = 3;
    constexpr double kHopeless = 1.1;
    const auto job = backend_.prepare(subject_->task(), candidate.configuration);
    const double scale = static_cast<double>(request_.set.steps()) /
                         static_cast<double>(keys_->parameters().steps());
    std::vector<double> samples;
    while (samples.size() < kRuns) {
      samples.push_back(scale * job->time({}, backends::HeadStart::kLong, *job).milliseconds);
      if (samples.front() > kHopeless * best_ms) break;
    }
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

  backends::Backend& backend_;
  const TuningRequest& request_;
  SharedKeys keys_;
  harness::CaseId id_;
  std::unique_ptr<harness::Case> subject_;
};

}  // namespace

std::vector<Candidate> timing_order(std::span<const Candidate> ranked) {
  // The model errs alike within a family. So each earlier member of its family counts against a
  // candidate, and a short time limit is spent on many families.
  constexpr double kPerEarlierMember = 0.03;
  std::map<std::string, double> members;
  std::vector<std::pair<double, Candidate>> scored;
  for (const Candidate& candidate : ranked) {
    if (candidate.predicted_ms > kWorstPrediction * ranked.front().predicted_ms) continue;
    const double score =
        candidate.predicted_ms * (1 + kPerEarlierMember * members[candidate.family]++);
    // The planner's choice, which is the first candidate, and each candidate that has a tuning row
    // get a score of 0. They are then timed first, and a short time limit is least likely to leave
    // them out.
    scored.emplace_back(scored.empty() || candidate.has_a_row() ? 0 : score, candidate);
  }
  std::ranges::stable_sort(scored, {}, &std::pair<double, Candidate>::first);
  scored.resize(std::min(scored.size(), kMostTrials));
  std::vector<Candidate> order;
  std::ranges::transform(scored, std::back_inserter(order), &std::pair<double, Candidate>::second);
  return order;
}

Tuned tune(backends::Backend& backend, const backends::Planning& planning,
           const TuningRequest& request) {
  const auto rank = [&](backends::Listing listing) {
    return planning.rank(request.set, request.variant, request.batch, listing).candidates;
  };
  // A built-in shape's plans choose among fewer candidates than tuning does.
  const Candidate chosen = rank(backends::Listing::kAsPlansDo).front();
  std::vector<Candidate> ranked = rank(backends::Listing::kAll);
  std::ranges::stable_partition(ranked, [&](const Candidate& candidate) {
    return candidate.configuration == chosen.configuration;
  });

  const Tuner tuner(backend, request, chosen.predicted_ms);
  Tuned tuned{ranked.size()};
  tuner.time_all(timing_order(ranked), tuned.trials);

  std::vector<size_t> by_speed(tuned.trials.size());
  std::iota(by_speed.begin(), by_speed.end(), 0);
  std::ranges::stable_sort(by_speed, {}, [&](size_t index) {
    return tuned.trials[index].measured_ms * (index == 0 ? 1 : kLeastGain);
  });
  for (const size_t index : by_speed) {
    Trial& trial = tuned.trials[index];
    if (trial.problem.empty() && tuner.passes(trial)) tuned.winner = index;
    // What keeps one configuration from being checked, such as a noisy set, keeps all.
    if (!trial.is_wrong) break;
  }
  return tuned;
}

}  // namespace fhegpu::search
