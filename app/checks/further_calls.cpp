#include "app/checks/further_calls.hpp"

#include <algorithm>

#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/reference/keys.hpp"

namespace fhegpu::checks {

size_t smaller_batch(const harness::CaseId& id, const SharedKeys& keys, bool on_gpu) {
  constexpr size_t kMost = 2048;
  constexpr size_t kAffordableDivisor = 128;
  const size_t affordable =
      keys ? affordable_bootstraps(keys->parameters(), on_gpu) / kAffordableDivisor : kMost;
  return std::min((id.batch + 1) / 2, std::clamp<size_t>(affordable, 2, kMost));
}

SharedKeys other_keys(const SharedKeys& keys, Seed seed) {
  // The run's own keys come from `seed` or from files, so its complement gives different ones.
  return std::make_shared<reference::Keys>(keys->parameters(), ~seed, keys->backend());
}

template std::vector<harness::FurtherCall> calls_with_edited_tasks(
    const harness::CaseId&, const SharedKeys&, Seed, bool, CaseOfTask<backends::BootstrapTask>);

std::vector<harness::FurtherCall> calls_with_redrawn_cases(const harness::CaseId& id,
                                                           const SharedKeys& keys, Seed seed,
                                                           bool on_gpu, harness::MakeCase make) {
  harness::CaseId smaller = id;
  smaller.batch = smaller_batch(id, keys, on_gpu);
  std::vector<harness::FurtherCall> calls;
  if (smaller.batch < id.batch) {
    calls.push_back({kSmallerBatchCall, [=](const backends::Task&, const backends::Job&) {
                       return make(smaller, keys, seed);
                     }});
  }
  calls.push_back({harness::kOtherInputsCall, [=](const backends::Task&, const backends::Job&) {
                     return make(smaller, keys, seed + 1);
                   }});
  if (keys) {
    // The inputs get a new seed too, since the same masks and noise under two keys would leak a
    // relation between the secret keys.
    calls.push_back(
        {.name = kOtherKeysCall,
         .make = [=](const backends::Task&,
                     const backends::Job&) { return make(smaller, other_keys(keys, seed), ~seed); },
         .replaces_keys = true});
  }
  return calls;
}

}  // namespace fhegpu::checks
