// A failure is passed to the on_failure callback before anything else is done about it, since a
// backend that gave a wrong result may crash while the cause is looked for.

#include "app/harness/call.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

namespace fhegpu::harness {
namespace {

/// Returns the arrays for a dump: the values that differ, with the inputs of the stage that failed,
/// or else with the inputs and the output of the whole call.
ArrayCopies arrays_of(const Diff& diff, const Call& call, const Inspection& inspection) {
  std::optional<ArrayCopies> arrays = inspection.inputs_of_stage(diff.stage);
  if (!arrays) {
    arrays = call.subject->task().copy_inputs();
    const size_t bytes = std::min(call.job->output_bytes(), backends::kLargestArrayCopy);
    arrays->push_back(ArrayCopy::of<std::byte>("output", call.job->read<std::byte>(0, bytes)));
  }
  arrays->insert(arrays->end(), diff.arrays.begin(), diff.arrays.end());
  return *arrays;
}

/// Adds the likely cause to the diff and throws it. For a first call, which has no `previous`, the
/// diff of the first wrong stage replaces it. The call fails even if this search itself does.
[[noreturn]] void explain_and_fail(Diff diff, const Call& call, const Call* previous,
                                   Inspection& inspection) {
  if (inspection.options().on_failure) inspection.options().on_failure(diff);
  std::string cause;
  try {
    cause = call.subject->likely_cause(
        *call.job, previous == nullptr ? nullptr : &previous->subject->task(), inspection);
    if (previous == nullptr) call.subject->find_first_wrong_stage(*call.job, inspection);
  } catch (const WrongResult& earlier) {
    diff = earlier.diff();
  } catch (const std::exception& error) {
    inspection.note(fmt::format("the search for the cause stopped: {}", error.what()));
  }
  if (diff.likely_cause.empty()) diff.likely_cause = cause;
  fail_with_arrays(std::move(diff), call, inspection);
}

}  // namespace

void check_first_call(const std::string& op, const Call& call, Inspection& inspection) {
  try {
    check_for_stray_writes(op, *call.job);
  } catch (const WrongResult& wrong) {
    fail_with_arrays(wrong.diff(), call, inspection);
  }
  try {
    call.subject->check(*call.job, inspection);
  } catch (const WrongResult& wrong) {
    explain_and_fail(wrong.diff(), call, nullptr, inspection);
  }
}

Call make_later_call(const std::string& name, std::unique_ptr<Case> subject,
                     backends::JobArrays arrays, const Call& previous, Inspection& inspection) {
  Call call{.subject = std::move(subject), .job = nullptr};
  call.job = inspection.backend().prepare(call.subject->task(), inspection.options().variant,
                                          std::move(arrays));
  call.job->run();
  try {
    check_for_stray_writes(name, *call.job);
    Inspection brief = inspection.brief();
    call.subject->check(*call.job, brief);
    inspection.add_checked_bits(brief.checked_bits());
  } catch (const WrongResult& wrong) {
    Diff diff = wrong.diff();
    if (diff.stage != name) diff.summary = wrong.what();
    diff.stage = name;
    explain_and_fail(std::move(diff), call, &previous, inspection);
  }
  return call;
}

void fail_with_arrays(Diff diff, const Call& call, const Inspection& inspection) {
  // A backend that has corrupted memory may crash as soon as the call's arrays are freed.
  if (inspection.options().on_failure) inspection.options().on_failure(diff);
  try {
    diff.arrays =
        inspection.options().keep_inputs ? arrays_of(diff, call, inspection) : ArrayCopies{};
  } catch (const std::exception&) {
    diff.arrays.clear();  // A device that has failed, or a full host, costs only the dump.
  }
  throw WrongResult(std::move(diff));
}

namespace {

/// Keys up to this size are replaced in every case, as that takes no time.
constexpr size_t kSmallKeyBytes = size_t{16} << 20;
/// With keys larger than this, the reference takes seconds for each call, and a second key may not
/// fit.
constexpr size_t kLargeKeyBytes = size_t{1} << 30;

}  // namespace

bool CallSequence::wants(const FurtherCall& call, const PlannedCase& planned,
                         Inspection& inspection) {
  if (call.has_general_indices && !inspection.backend().takes_general_indices()) {
    if (is_first_time("general indices")) {
      inspection.note(
          "not checked in any case: index arrays that repeat an input or pick from larger arrays, "
          "since the plugin does not set general_indices");
    }
    return false;
  }
  if (!call.replaces_keys || planned.key_bytes() <= kSmallKeyBytes) return true;

  if (planned.key_bytes() > kLargeKeyBytes) {
    if (is_first_time("too large: " + planned.id.params)) {
      inspection.note("the keys are too large to be replaced by others");
    }
    return false;
  }
  // Keys of a size in between are replaced once in a run for each set and operation. Operations
  // that bootstrap count as one, since they use the same key unless they have a companion's.
  const bool bootstraps = planned.operation->uses == Uses::kBootstrap &&
                          planned.operation->companion_key_bytes == nullptr;
  return is_first_time(
      fmt::format("keys of {}: {}", bootstraps ? "bootstraps" : planned.id.op, planned.id.params));
}

void CallSequence::run(const PlannedCase& planned, Seed seed, const Call& first,
                       Inspection& inspection) {
  const CaseId& id = planned.id;
  if (planned.operation->further_calls == nullptr) return;
  // With large keys the calls are made once for a batch of one, and once for a larger batch, since
  // only that has a smaller batch to follow it.
  if (planned.key_bytes() > kLargeKeyBytes &&
      !is_first_time(fmt::format("calls of {} {} {} {}: {}", id.op, id.kind, planned.variant,
                                 id.batch > 1, id.params))) {
    return;
  }

  std::unique_ptr<Call> last;
  const bool on_gpu = inspection.backend().gpu().has_value();
  for (const FurtherCall& call : planned.operation->further_calls(id, planned.keys, seed, on_gpu)) {
    if (!wants(call, planned, inspection)) continue;
    const Call& previous = last ? *last : first;
    const backends::JobArrays& arrays = previous.job->arrays();
    try {
      last = std::make_unique<Call>(make_later_call(
          call.name, call.make(previous.subject->task(), *previous.job),
          call.reads_previous_output ? arrays.reading_from_output() : arrays.at_same_addresses(),
          previous, inspection));
    } catch (const Unsupported& error) {
      inspection.note(fmt::format("{} skipped: {}", call.name, error.what()));
    }
  }
}

namespace {

/// Returns the call that a turn runs: 0, 1, 2, 0, 2, 1, 0, 1, 2, 1 and so on. This is 1 + t(turn) -
/// t(turn + 1), where t is the Thue-Morse sequence, the parity of a number's set bits. The result
/// is square-free: no stretch of it is directly followed by itself.
size_t call_of(size_t turn) { return 1 + std::popcount(turn) % 2 - std::popcount(turn + 1) % 2; }

}  // namespace

KnownOutput::KnownOutput(const backends::Job& job)
    : digest_(job.output_digest()),
      first_words_(job.read<std::uint32_t>(
          0, std::min(job.output_bytes(), backends::kPieceBytes) / sizeof(std::uint32_t))) {}

void KnownOutput::check(const std::string& stage, const backends::Job& job) const {
  check_for_stray_writes(stage, job);
  if (job.output_digest() == digest_) return;
  Comparison comparison(stage, {{"32-bit word"}});
  comparison.add(0, first_words_, job.read<std::uint32_t>(0, first_words_.size()));
  comparison.conclude();
  // conclude() has thrown, unless the difference lies past the words that were kept.
  throw WrongResult({stage, "the output differs from the one verified for the same inputs"});
}

AlternatingCalls::AlternatingCalls(const Call& first, Seed seed,
                                   const std::function<std::unique_ptr<Case>(Seed)>& make,
                                   Inspection& inspection)
    : inspection_(inspection), first_(first), outputs_{KnownOutput(*first.job)} {
  for (size_t turn = 1; turn < kCalls; ++turn) {
    const Call& previous = call(turn - 1);
    others_.at(turn - 1) =
        make_later_call(kOtherInputsCall, make(seed + turn),
                        previous.job->arrays().at_same_addresses(), previous, inspection);
    outputs_.emplace_back(*call(turn).job);
  }
  for (size_t turn = 0; turn < kCalls; ++turn) call(turn).job->arrays().keep_inputs_on_device();
}

const Call& AlternatingCalls::call(size_t turn) const {
  return call_of(turn) == 0 ? first_ : others_.at(call_of(turn) - 1);
}

void AlternatingCalls::end_turn(const std::string& stage) {
  const Call& finished = call(turn_);
  try {
    outputs_[call_of(turn_++)].check(stage, *finished.job);
  } catch (const WrongResult& wrong) {
    fail_with_arrays(wrong.diff(), finished, inspection_);
  }
}

void AlternatingCalls::run(const std::string& stage) {
  call(turn_).job->run();
  end_turn(stage);
}

double AlternatingCalls::time(std::span<AlternatingCalls> streams, backends::TimingMethod method) {
  const auto sample = [&](backends::HeadStart head_start) {
    std::vector<backends::Job::Timed> jobs;
    for (const AlternatingCalls& calls : streams) {
      jobs.push_back({.job = calls.call(calls.turn_).job.get(),
                      .warm_up = calls.call(calls.turn_ - 1).job.get()});
    }
    const backends::TimedRun run = backends::Job::time_together(jobs, method, head_start);
    for (size_t index = 0; index < streams.size(); ++index) {
      streams[index].end_turn(streams.size() == 1 ? "timed run"
                                                  : fmt::format("timed run on stream {}", index));
    }
    return run;
  };
  const backends::TimedRun run = sample(backends::HeadStart::kShort);
  return (run.needs_longer_head_start ? sample(backends::HeadStart::kLong) : run).milliseconds;
}

}  // namespace fhegpu::harness
