#include "app/harness/runner.hpp"

#include <algorithm>
#include <new>

#include "app/harness/timing.hpp"
#include "app/model/error.hpp"
#include "app/model/host.hpp"

namespace fhegpu {
namespace {

/// How much of an output two runs must agree on.
constexpr size_t kRepeatedBytes = size_t{128} << 20;

/// The baseline holds its keys in host memory, and must stay quick.
constexpr size_t kLargestBaselineKeys = size_t{1} << 30;
constexpr int kLargestBaselineLogSize = 22;
constexpr SamplingRule kBaselineSampling{.fewest = 2, .time_limit_ms = 100};

void check_for_stray_writes(const std::string& stage, const Job& job) {
  if (const auto where = job.stray_writes()) {
    throw WrongResult({stage, *where + " was overwritten"});
  }
}

void check_repeatability(Job& job) {
  const size_t count = std::min(job.output_bytes(), kRepeatedBytes) / sizeof(std::uint32_t);
  const auto first = job.read<std::uint32_t>(0, count);
  job.run();
  Comparison comparison("second run on the same input", {{"32-bit word"}});
  comparison.add(0, first, job.read<std::uint32_t>(0, count));
  comparison.conclude();
}

}  // namespace

std::unique_ptr<Job> Inspection::run_stage(const std::string& stage, const Task& task) {
  try {
    std::unique_ptr<Job> job = backend_.prepare(task, variant_);
    job->run();
    check_for_stray_writes(stage, *job);
    return job;
  } catch (const Unsupported& error) {
    note(stage + " skipped: " + error.what());
    return nullptr;
  }
}

CaseResult Runner::run(const PlannedCase& planned) {
  CaseResult result{.id = planned.id, .backend = backend_.name(), .variant = planned.variant};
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
  const std::unique_ptr<Case> subject = planned.operation->make(planned.id, planned.keys, seed_);
  const std::unique_ptr<Job> job = backend_.prepare(subject->task(), planned.variant);
  result.variant = job->variant();
  job->run();
  check_for_stray_writes(planned.id.op, *job);
  Inspection inspection(backend_, planned.variant, result);
  subject->check(*job, inspection);
  if (purpose_ == Purpose::kVerify) check_repeatability(*job);
  if (purpose_ != Purpose::kBench) return;

  Timing timing = measure(*job, subject->work());
  if (timing.work.bytes > 0) timing.copy_bytes_per_second = backend_.copy_bandwidth();
  timing.cpu = baseline_for(planned);
  result.timing = std::move(timing);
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
      const std::unique_ptr<Case> subject = planned.operation->make(id, planned.keys, seed_);
      const std::unique_ptr<Job> job = baseline_->prepare(subject->task(), {});
      job->run();
      baseline_speeds_[id] = measure(*job, subject->work(), kBaselineSampling).per_second();
    } catch (const BackendError&) {
      return {};  // The case stands without a speed-up.
    }
  }
  return CpuBaseline{id, baseline_speeds_.at(id)};
}

}  // namespace fhegpu
