#include "app/harness/inspection.hpp"

#include <algorithm>

namespace fhegpu {
namespace {

/// How much of an output two runs must agree on.
constexpr size_t kRepeatedBytes = size_t{128} << 20;

}  // namespace

std::unique_ptr<Job> Inspection::run_stage(const std::string& stage, const Task& task) {
  try {
    if (!options_.run_stages) throw Unsupported("a profiled case runs only once");
    std::unique_ptr<Job> job = backend_.prepare(task, options_.variant);
    if (options_.keep_inputs) stage_inputs_[stage] = inputs_of(task);
    job->run();
    check_for_stray_writes(stage, *job);
    return job;
  } catch (const Unsupported& error) {
    note(stage + " skipped: " + error.what());
    return nullptr;
  }
}

std::optional<Evidence> Inspection::inputs_of_stage(const std::string& stage) const {
  if (!stage_inputs_.contains(stage)) return {};
  return stage_inputs_.at(stage);
}

void Inspection::note(std::string text) {
  if (std::ranges::count(result_.notes, text) == 0) result_.notes.push_back(std::move(text));
}

void check_for_stray_writes(const std::string& stage, const Job& job) {
  if (const auto where = job.stray_writes()) {
    throw WrongResult({stage, *where + " was overwritten"});
  }
}

Repetition::Repetition(const Job& job)
    : job_(job),
      first_(job.read<std::uint32_t>(
          0, std::min(job.output_bytes(), kRepeatedBytes) / sizeof(std::uint32_t))) {}

void Repetition::check(const std::string& stage) const {
  check_for_stray_writes(stage, job_);
  Comparison comparison(stage, {{"32-bit word"}});
  comparison.add(0, first_, job_.read<std::uint32_t>(0, first_.size()));
  comparison.conclude();
}

}  // namespace fhegpu
