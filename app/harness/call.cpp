#include "app/harness/call.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace fhegpu {
namespace {

/// The values that differ, with the inputs of the stage that failed, or else with the inputs and
/// the output of the whole call.
ArrayCopies arrays_of(const Diff& diff, const Call& call, const Inspection& inspection) {
  std::optional<ArrayCopies> arrays = inspection.inputs_of_stage(diff.stage);
  if (!arrays) {
    arrays = inputs_of(call.subject->task());
    const size_t bytes = std::min(call.job->output_bytes(), kLargestArrayCopy);
    arrays->push_back(ArrayCopy::of<std::byte>("output", call.job->read<std::byte>(0, bytes)));
  }
  arrays->insert(arrays->end(), diff.arrays.begin(), diff.arrays.end());
  return *arrays;
}

/// Adds the likely cause, and for a first call the first wrong stage. The result is wrong whatever
/// happens meanwhile.
[[noreturn]] void explain_and_fail(Diff diff, const Call& call, const Call* previous,
                                   Inspection& inspection) {
  if (inspection.options().on_failure) inspection.options().on_failure(diff);
  std::string cause;
  try {
    cause = call.subject->likely_cause(*call.job,
                                       previous == nullptr ? nullptr : &previous->subject->task());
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

Call make_later_call(const std::string& name, std::unique_ptr<Case> subject, JobArrays arrays,
                     const Call& previous, Inspection& inspection) {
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

}  // namespace fhegpu
