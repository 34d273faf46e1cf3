// A brief inspection shares the backend and the result of the one that it comes from, but counts
// its checked bits apart; make_later_call() adds them once its call has passed.

#include "app/harness/inspection.hpp"

#include <algorithm>

namespace fhegpu::harness {

Inspection Inspection::brief() const {
  Inspection other(backend_, options_, result_);
  other.is_brief_ = true;
  return other;
}

size_t Inspection::budget(size_t most) const {
  constexpr size_t kBriefDivisor = 16;
  return std::max<size_t>(2, is_brief_ ? most / kBriefDivisor : most);
}

std::unique_ptr<backends::Job> Inspection::run_stage(const std::string& stage,
                                                     const backends::Task& task) {
  try {
    if (!options_.run_stages) throw Unsupported("a profiled case runs only once");
    std::unique_ptr<backends::Job> job =
        backend_.prepare(task, options_.variant, backend_.arrays_on({0, options_.streams}));
    if (options_.keep_inputs) stage_inputs_[stage] = task.copy_inputs();
    job->run();
    check_for_stray_writes(stage, *job);
    return job;
  } catch (const Unsupported& error) {
    note(stage + " skipped: " + error.what());
    return nullptr;
  }
}

std::optional<ArrayCopies> Inspection::inputs_of_stage(const std::string& stage) const {
  if (!stage_inputs_.contains(stage)) return {};
  return stage_inputs_.at(stage);
}

void Inspection::note(std::string text) {
  if (is_brief_ || std::ranges::count(result_.notes, text) > 0) return;
  result_.notes.push_back(std::move(text));
}

void check_for_stray_writes(const std::string& stage, const backends::Job& job) {
  if (const auto where = job.arrays().stray_writes()) {
    throw WrongResult({stage, *where + " was overwritten"});
  }
}

}  // namespace fhegpu::harness
