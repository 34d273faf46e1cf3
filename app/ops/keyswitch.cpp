// `keyswitch`: turns LWEs under the large key into LWEs of the same messages under the small key.
//
// It is integer arithmetic, so the outputs are compared word for word with the reference's. This
// catches any wrong digit, key row or index, and cannot raise a false alarm. A black box has a key
// of its own, so only its phases and their variance are checked.

#include "app/reference/keyswitch.hpp"

#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/checks/inputs.hpp"
#include "app/checks/likely_cause.hpp"
#include "app/checks/phase_check.hpp"
#include "app/harness/timing.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::ops {
namespace {

class KeyswitchCase final : public harness::CaseOf<backends::KeyswitchTask> {
 public:
  KeyswitchCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed) : inputs_(seed, id) {
    specific_task() = {.keys = keys,
                       .inputs = inputs_.ciphertexts(*keys, KeyChoice::kLarge, id.batch),
                       .input_indices = inputs_.permutation(id.batch),
                       .output_indices = inputs_.permutation(id.batch)};
  }

  KeyswitchCase(backends::KeyswitchTask task, const harness::CaseId& id, Seed seed)
      : inputs_(seed, id) {
    specific_task() = std::move(task);
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const override {
    const size_t batch = specific_task().count();
    return {.unit = "keyswitches",
            .items = static_cast<double>(batch),
            .demands = harness::keyswitch_demands(specific_task().keys->parameters(), batch)};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const backends::KeyswitchTask& task = specific_task();
    const auto items = inputs_.sample(
        task.count(), inspection.budget(checks::keyswitch_budget(task.keys->parameters())));
    checks::note_sample(inspection, items.size(), task.count(), "ciphertexts");
    if (task.keys->backend().black_box) {
      checks::check_keyswitch_phases(task, items, job, inspection);
    } else {
      checks::check_ciphertexts(
          "keyswitch", job, task.output_indices.at(items),
          reference::keyswitch(*task.keys, task.inputs.select(task.input_indices.at(items))));
      inspection.add_checked_bits(kWordBits);
    }
    checks::check_unnamed_rows(job, task.output_indices, task.output_words());
  }

  [[nodiscard]] std::string likely_cause(const backends::Job& job, const backends::Task* previous,
                                         harness::Inspection& /*inspection*/) const override {
    return checks::likely_cause(specific_task(), job, previous);
  }

 private:
  checks::Inputs inputs_;
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  std::vector<harness::CaseId> all = batch_cases({"keyswitch"}, selection, *set,
                                                 {.verify_on_gpu = {1, 34, 259},
                                                  .bench_on_gpu = {1, 32, 1024, 4096},
                                                  .verify_on_host = {1, 34, 259},
                                                  .bench_on_host = {1, 32},
                                                  .survey_on_host = {1, 130}});
  // The large case catches a count or an index that is kept in 16 bits.
  if (selection.thorough && selection.batches.empty()) {
    constexpr size_t kInputBytes = size_t{1} << 30;
    const size_t affordable = selection.on_gpu
                                  ? kInputBytes / (set->large_dimension() * sizeof(Word))
                                  : checks::keyswitch_budget(*set);
    all.push_back({.op = "keyswitch",
                   .params = set->name,
                   .batch = std::min(harness::kPast16Bits, affordable)});
  }
  return all;
}

}  // namespace

constexpr harness::Operation kKeyswitch{
    .name = "keyswitch",
    .uses = harness::Uses::kKeys,
    .cases = cases,
    .make = make_case<KeyswitchCase>,
    .further_calls = checks::edited_tasks<backends::KeyswitchTask, KeyswitchCase>};

}  // namespace fhegpu::ops
