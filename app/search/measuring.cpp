#include "app/search/measuring.hpp"

#include "app/backends/registry.hpp"
#include "app/harness/runner.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/keys.hpp"

namespace fhegpu::search {

Measuring::Measuring(Backend& backend, std::vector<Entry> entries, Settings settings)
    : backend_(backend),
      settings_(std::move(settings)),
      entries_(std::move(entries)),
      done_(std::async(std::launch::async, [this] {
        if (const auto gpu = backend_.gpu()) use_gpu(*gpu);
        for (size_t index = 0; index < entries_.size(); ++index) measure(index);
      })) {}

bool Measuring::wait_until(Deadline deadline) {
  if (done_.wait_until(deadline) != std::future_status::ready) return false;
  done_.get();
  return true;
}

std::vector<Entry> Measuring::entries() const {
  const std::scoped_lock lock(mutex_);
  return entries_;
}

void Measuring::measure(size_t index) {
  const Parameters& set = entries_[index].set;
  settings_.on_start(set);
  const SharedKeys keys = std::make_shared<reference::Keys>(set, settings_.seed);
  std::vector<CaseResult> results;
  const auto passes = [&](const Operation& operation, const Selection& selection) {
    const CaseId id = operation.cases(selection, &set).at(0);
    const CaseResult& result =
        results.emplace_back(Runner(backend_, {selection.purpose, settings_.seed})
                                 .run({&operation, id, keys, {}, true, {}}));
    ops::add_failure_probability(results, set);

    const std::scoped_lock lock(mutex_);
    Measurement& measured = entries_[index].measured;
    if (result.timing) measured.timing = result.timing;
    if (result.noise && result.noise->study)
      measured.log2_p_fail = result.noise->study->log2_p_fail;
    measured.problem = result.reason;
    measured.is_wrong = result.status == Status::kFail;
    return result.status == Status::kPass;
  };

  const bool on_gpu = backend_.gpu().has_value();
  if (!passes(ops::kKsPbs,
              {.purpose = Purpose::kBench, .on_gpu = on_gpu, .batches = {settings_.batch}}))
    return;
  // The timed case also has a variance, which is that of both stages together.
  results.clear();
  for (const Operation* stage :
       {&ops::kKeyswitchNoise, &ops::kModulusSwitchNoise, &ops::kPbsNoise}) {
    if (!passes(*stage, {.purpose = Purpose::kNoise, .on_gpu = on_gpu})) return;
  }
}

}  // namespace fhegpu::search
