#include "app/harness/runner.hpp"

#include <algorithm>
#include <new>

#include "app/harness/timing.hpp"
#include "app/model/error.hpp"
#include "app/model/host.hpp"

namespace fhegpu {
namespace {

/// The baseline holds its keys in host memory, and must stay quick.
constexpr size_t kLargestBaselineKeys = size_t{1} << 30;
constexpr int kLargestBaselineLogSize = 22;
constexpr SamplingRule kBaselineSampling{.warm_up_ms = 0, .fewest = 2, .time_limit_ms = 100};

/// The values that differ, with the inputs of the stage that failed, or else with the inputs and
/// the output of the whole case.
Evidence evidence_of(const Diff& diff, const Case& subject, const Job& job,
                     const Inspection& inspection) {
  std::optional<Evidence> evidence = inspection.inputs_of_stage(diff.stage);
  if (!evidence) {
    evidence = inputs_of(subject.task());
    evidence->push_back(Exhibit::of<std::byte>(
        "output", job.read<std::byte>(0, std::min(job.output_bytes(), kLargestExhibit))));
  }
  evidence->insert(evidence->end(), diff.evidence.begin(), diff.evidence.end());
  return *evidence;
}

}  // namespace

Runner::Runner(Backend& backend, RunSettings settings, Backend* baseline)
    : backend_(backend),
      settings_(settings),
      baseline_(baseline),
      free_bytes_at_start_(backend.device().free_bytes()),
      ceilings_(backend.device()) {}

CaseResult Runner::blank_result(const PlannedCase& planned) const {
  return {.id = planned.id,
          .purpose = settings_.purpose,
          .requested_variant = planned.variant,
          .backend = backend_.name(),
          .variant = planned.variant};
}

CaseResult Runner::run(const PlannedCase& planned) {
  const auto range = backend_.device().range(planned.id.label());
  CaseResult result = blank_result(planned);
  try {
    check_and_time(planned, result);
    result.status = Status::kPass;
  } catch (const WrongResult& wrong) {
    result.status = Status::kFail;
    result.reason = wrong.what();
    result.diff = wrong.diff();
  } catch (const Unsupported& error) {
    result.reason = error.what();
    result.refused = planned.asked_for;
  } catch (const std::bad_alloc&) {
    result.reason = "too little host memory";
    result.refused = true;
  } catch (const std::exception& error) {
    result.reason = error.what();
    result.refused = true;
  }
  if (result.status == Status::kFail || result.refused) result.replay = planned.replay;
  return result;
}

void Runner::check_and_time(const PlannedCase& planned, CaseResult& result) {
  const auto phase = [&](const char* name, const std::function<void()>& work) {
    const auto range = backend_.device().range(name);
    return milliseconds_of(work);
  };
  std::unique_ptr<Case> subject;
  std::unique_ptr<Job> job;
  phase("set-up", [&] {
    subject = planned.operation->make(planned.id, planned.keys, settings_.seed);
    job = backend_.prepare(subject->task(), planned.variant);
  });
  result.variant = job->variant();
  Overheads overheads{.key_setup_ms = backend_.key_setup_ms(),
                      .first_call_ms = phase("run", [&] { job->run(); })};
  if (const auto free = backend_.device().free_bytes(); free && free_bytes_at_start_) {
    overheads.device_bytes = *free_bytes_at_start_ - std::min(*free, *free_bytes_at_start_);
  }
  Inspection inspection(backend_,
                        {.variant = planned.variant,
                         .run_stages = !settings_.profile,
                         .keep_inputs = settings_.keep_evidence},
                        result);
  try {
    phase("check", [&] { check(*subject, *job, planned.id, inspection); });
    if (settings_.purpose == Purpose::kBench && !settings_.profile) {
      phase("time", [&] { result.timing = time(*subject, *job, planned, overheads); });
    }
  } catch (const WrongResult& wrong) {
    Diff diff = wrong.diff();
    diff.evidence =
        settings_.keep_evidence ? evidence_of(diff, *subject, *job, inspection) : Evidence{};
    throw WrongResult(std::move(diff));
  }
}

void Runner::check(Case& subject, Job& job, const CaseId& id, Inspection& inspection) const {
  check_for_stray_writes(id.op, job);
  subject.check(job, inspection);
  if (settings_.purpose != Purpose::kVerify) return;
  const Repetition repetition(job);
  job.run_on_busy_queue();
  repetition.check("second run on the same input");
}

Timing Runner::time(const Case& subject, Job& job, const PlannedCase& planned,
                    Overheads overheads) {
  const Repetition repetition(job);
  Timing timing = measure(job, backend_.device(), subject.work(), {.method = settings_.method});
  overheads.transfers = job.time_transfers();
  timing.overheads = overheads;
  // Only the first run was checked, and a kernel that keeps state could have stopped working since.
  job.run();
  repetition.check("run after the timed ones");

  if (!settings_.method.host_to_host) {
    timing.ceiling = ceilings_.nearest(timing.work, timing.median_ms);
  }
  timing.cpu = baseline_for(planned);
  return timing;
}

std::optional<CpuBaseline> Runner::baseline_for(const PlannedCase& planned) {
  if (baseline_ == nullptr) return {};
  if (planned.keys) {
    const Parameters& set = planned.keys->parameters();
    if (set.bootstrap_key_bytes() + set.keyswitch_key_bytes() > kLargestBaselineKeys) return {};
  }
  CaseId id = planned.id;
  id.batch = std::min(id.batch, 2 * host_threads());
  if (id.log_size) id.log_size = std::min(*id.log_size, kLargestBaselineLogSize);

  if (!baseline_speeds_.contains(id)) {
    try {
      const std::unique_ptr<Case> subject =
          planned.operation->make(id, planned.keys, settings_.seed);
      const std::unique_ptr<Job> job = baseline_->prepare(subject->task(), {});
      job->run();
      baseline_speeds_[id] =
          measure(*job, host_device(), subject->work(), kBaselineSampling).per_second();
    } catch (const BackendError&) {
      return {};  // The case stands without a speed-up.
    }
  }
  return CpuBaseline{id, baseline_speeds_.at(id)};
}

}  // namespace fhegpu
