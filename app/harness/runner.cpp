// Runner::check_and_time() holds the sequence that runner.hpp describes. Checks report by throwing
// WrongResult or Unsupported, which Runner::run() turns into a status.

#include "app/harness/runner.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>

#include <fmt/format.h>

#include "app/harness/call.hpp"
#include "app/harness/timing.hpp"
#include "app/model/host.hpp"

namespace fhegpu::harness {
namespace {

// These limit HostSpeedMeter, which holds its keys in host memory and must stay quick.
constexpr size_t kLargestKeyBytes = size_t{1} << 30;
constexpr int kLargestLogSize = 22;
constexpr SamplingRule kSampling{.warm_up_ms = 0, .fewest = 2, .time_limit_ms = 100};

}  // namespace

double HostSpeedMeter::measure_speed(const PlannedCase& planned, Seed seed) const {
  CaseResult unreported;
  Inspection inspection = Inspection(*backend_, {}, unreported).brief();
  Call first{.subject = planned.make(seed), .job = nullptr};
  first.job = backend_->prepare(first.subject->task(), {});
  first.job->run();
  first.subject->check(*first.job, inspection);
  AlternatingCalls calls(first, seed, [&](Seed other) { return planned.make(other); }, inspection);
  return measure([&] { return AlternatingCalls::time({&calls, 1}, {}); }, backends::host_device(),
                 first.subject->work(*first.job), kSampling)
      .per_second();
}

std::optional<CpuBaseline> HostSpeedMeter::speed_of(const PlannedCase& planned, Seed seed,
                                                    Inspection& inspection) {
  if (backend_ == nullptr || planned.key_bytes() > kLargestKeyBytes) return {};
  // The cpu backend takes neither ternary keys nor a plugin's own modulus for small LWEs.
  const Declarations declared = planned.keys ? planned.keys->parameters().declared : Declarations{};
  if (declared.ternary_small_key || declared.ternary_large_key || declared.small_lwe_bits != 0)
    return {};
  PlannedCase smaller = planned;
  CaseId& id = smaller.id;
  id.batch = std::min(id.batch, 8 * host_threads());
  id.streams.reset();
  if (id.log_size) id.log_size = std::min(*id.log_size, kLargestLogSize);
  try {
    if (!speeds_.contains(id)) speeds_[id] = measure_speed(smaller, seed);
    return CpuBaseline{id, speeds_.at(id)};
  } catch (const WrongResult& wrong) {
    inspection.note(std::string("no speed-up, as the cpu backend is wrong: ") + wrong.what());
  } catch (const BackendError&) {
    return {};  // The case stands without a speed-up.
  }
  return {};
}

namespace {

/// A case passes only if a random output would have passed its checks less than once in 2^20 times.
constexpr double kFewestCheckedBits = 20;
/// The limit on the calls made to reach kFewestCheckedBits. The noisiest set that can be checked at
/// all gives about half a bit for each output.
constexpr size_t kMostExtraCalls = 256;

void record_failure(const Diff& diff, const PlannedCase& planned, CaseResult& result) {
  result.status = Status::kFail;
  result.reason = WrongResult(diff).what();
  result.diff = diff;
  result.replay = planned.replay;
}

/// A few wrong outputs of a noisy set may pass by chance, so this checks calls with new inputs
/// until kFewestCheckedBits are reached. Throws Unsupported if kMostExtraCalls do not suffice.
void check_enough_outputs(const PlannedCase& planned, Seed seed, const Call& first,
                          Inspection& inspection) {
  // The first AlternatingCalls::kCalls seeds belong to the calls that are timed.
  for (size_t draw = AlternatingCalls::kCalls; inspection.checked_bits() < kFewestCheckedBits;
       ++draw) {
    if (draw == kMostExtraCalls) {
      throw Unsupported(
          inspection.checked_bits() == 0
              ? "zeros would pass for every output: the set is too noisy, or its key is zero"
              : "the set is too noisy for a wrong output to show");
    }
    make_later_call(kOtherInputsCall, planned.make(seed + draw),
                    first.job->arrays().at_same_addresses(), first, inspection);
  }
}

/// Runs the first call again behind a busy queue, and throws WrongResult unless its output is the
/// same.
void check_second_run(const Call& first, const Inspection& inspection) {
  const KnownOutput output(*first.job);
  first.job->run_on_busy_queue();
  try {
    output.check("second run on the same input", *first.job);
  } catch (const WrongResult& wrong) {
    fail_with_arrays(wrong.diff(), first, inspection);
  }
}

void check_reproducibility(const Call& first, Inspection& inspection) {
  try {
    first.subject->check_reproducibility(*first.job, inspection);
  } catch (const WrongResult& wrong) {
    fail_with_arrays(wrong.diff(), first, inspection);
  }
}

/// Returns the work of all streams together. They read one key, which they may share in the cache.
Work work_of_streams(Work work, size_t streams) {
  const auto factor = static_cast<double>(streams);
  work.items *= factor;
  work.bytes *= factor;
  for (auto& [resource, amount] : work.demands) {
    amount +=
        (factor - 1) * (resource == backends::Resource::kMemory ? work.unshared_bytes : amount);
  }
  return work;
}

}  // namespace

Runner::Runner(backends::Backend& backend, RunSettings settings, backends::Backend* baseline)
    : backend_(backend),
      settings_(std::move(settings)),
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
    if (!planned.why_skipped.empty()) throw Unsupported(planned.why_skipped);
    check_and_time(planned, result);
    result.status = Status::kPass;
  } catch (const WrongResult& wrong) {
    record_failure(wrong.diff(), planned, result);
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
  if (result.refused) result.replay = planned.replay;
  return result;
}

Inspection Runner::inspection_of(const PlannedCase& planned, CaseResult& result) const {
  const auto on_failure = [&](const Diff& diff) {
    CaseResult failed = result;
    record_failure(diff, planned, failed);
    if (settings_.on_failure) settings_.on_failure(failed);
  };
  const auto other_task = [&](size_t batch) {
    PlannedCase other = planned;
    other.id.batch = std::min(batch, planned.id.batch);
    return other.make(settings_.seed + kMostExtraCalls)->task();
  };
  return {backend_,
          {.variant = planned.variant,
           .streams = planned.id.streams.value_or(1),
           .run_stages = !settings_.profile,
           .keep_inputs = settings_.keep_arrays,
           .on_failure = on_failure,
           .other_task = other_task},
          result};
}

void Runner::check_and_time(const PlannedCase& planned, CaseResult& result) {
  const backends::Device& device = backend_.device();
  const auto in_range = [&](const char* name, const std::function<void()>& work) {
    const auto range = device.range(name);
    work();
  };

  Call first;
  in_range("set-up", [&] {
    first.subject = planned.make(settings_.seed);
    first.job = backend_.prepare(first.subject->task(), planned.variant,
                                 backend_.arrays_on({0, planned.id.streams.value_or(1)}));
  });
  result.is_reproducible = first.job->is_reproducible();
  result.variant = first.job->variant();
  if (first.job->configuration() != result.variant) {
    result.configuration = first.job->configuration();
  }
  Overheads overheads{.key_setup_ms = backend_.key_setup_ms(), .first_call_ms = 0};
  in_range("run", [&] { overheads.first_call_ms = first.job->run(); });
  if (const auto free = device.free_bytes(); free && free_bytes_at_start_) {
    overheads.device_bytes = *free_bytes_at_start_ - std::min(*free, *free_bytes_at_start_);
  }

  Inspection inspection = inspection_of(planned, result);
  in_range("check", [&] {
    check_first_call(planned.id.op, first, inspection);
    first.subject->stress(first, inspection);
    if (settings_.purpose == Purpose::kNoise || settings_.profile) return;
    if (settings_.only_first_call) {
      if (inspection.checked_bits() >= kFewestCheckedBits) return;
      throw Unsupported("wrong outputs could have passed, so the set needs a larger batch");
    }
    // Work on a stream that the backend has not declared would also escape the timer.
    check_second_run(first, inspection);
    const bool verifies = settings_.purpose == Purpose::kVerify;
    if (result.is_reproducible && (verifies || backend_.requires_reproducible())) {
      check_reproducibility(first, inspection);
    }
    if (!verifies) return;
    calls_.run(planned, settings_.seed, first, inspection);
    check_enough_outputs(planned, settings_.seed, first, inspection);
  });
  if (settings_.purpose != Purpose::kBench) return;
  if (!settings_.profile) {
    in_range("time", [&] { result.timing = time(planned, first, overheads, inspection); });
  } else if (inspection.checked_bits() < kFewestCheckedBits) {
    throw Unsupported(
        "a profiled case runs only once, and a wrong output could have passed that run");
  }
}

Timing Runner::time(const PlannedCase& planned, const Call& first, Overheads overheads,
                    Inspection& inspection) {
  const size_t streams = inspection.options().streams;
  const auto make = [&](Seed other) { return planned.make(other); };
  std::deque<Call> others;  // The first call of each further stream.
  std::vector<AlternatingCalls> calls;
  calls.reserve(streams);
  calls.emplace_back(first, settings_.seed, make, inspection);
  check_enough_outputs(planned, settings_.seed, first, inspection);
  for (size_t index = 1; index < streams; ++index) {
    // No two streams have the same inputs, or one could pass with another's outputs.
    const Seed seed = settings_.seed + kMostExtraCalls + index * AlternatingCalls::kCalls;
    others.push_back(make_later_call(fmt::format("call on stream {}", index), make(seed),
                                     backend_.arrays_on({index, streams}), first, inspection));
    calls.emplace_back(others.back(), seed, make, inspection);
  }
  if (const char* const queues = std::getenv(kConnectionsVariable);
      queues != nullptr && streams > 1 && backend_.gpu()) {
    inspection.note(fmt::format("{}={}", kConnectionsVariable, queues));
  }
  Timing timing =
      measure([&] { return AlternatingCalls::time(calls, settings_.method); }, backend_.device(),
              work_of_streams(first.subject->work(*first.job), streams));
  timing.scratch_bytes = streams * first.job->arrays().scratch_bytes();
  overheads.transfers = first.job->time_transfers();
  timing.overheads = overheads;
  if (!settings_.method.host_to_host) {
    timing.ceiling = ceilings_.nearest(timing.work, timing.median_ms);
  }
  timing.cpu = baseline_.speed_of(planned, settings_.seed, inspection);
  return timing;
}

}  // namespace fhegpu::harness
