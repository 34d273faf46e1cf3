// `pbs`, and `ks-pbs`: a bootstrap with the keyswitch before or after it, as the key choice says.

#include "app/ops/budget.hpp"
#include "app/ops/defaults.hpp"
#include "app/ops/operations.hpp"
#include "app/ops/phase_check.hpp"
#include "app/ops/step_check.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {
namespace {

/// Whole bootstraps that the reference repeats for an exact variant.
constexpr size_t kExactBootstraps = 4;

template <bool WithKeyswitch>
class BootstrapCase final : public CaseOf<BootstrapTask> {
 public:
  BootstrapCase(const CaseId& id, const SharedKeys& keys, Seed seed)
      : keys_(*keys), set_(keys->parameters()), batch_(id.batch), inputs_(seed, id) {
    BootstrapTask& task = spec();
    task.keys = keys;
    task.with_keyswitch = WithKeyswitch;
    task.inputs =
        inputs_.ciphertexts(keys_, WithKeyswitch ? set_.key_choice : KeyChoice::kSmall, batch_);
    task.tables = inputs_.tables(set_);
    task.input_indices = inputs_.permutation(batch_);
    task.table_indices = inputs_.picks(batch_, task.tables.count());
    task.output_indices = inputs_.permutation(batch_);
  }

  [[nodiscard]] Work work() const override { return {"bootstraps", static_cast<double>(batch_)}; }

  void check(const Job& job, Inspection& inspection) override {
    const BootstrapTask& task = spec();
    const auto items =
        inputs_.sample(batch_, task.keyswitches_first() ? keyswitch_budget(set_) : batch_);
    note_sample(inspection, items.size(), batch_, "ciphertexts");
    LweList small = task.inputs.select(task.input_indices.at(items));
    if (task.keyswitches_first()) small = reference::keyswitch(keys_, small);
    const DegreeList degrees = reference::switch_modulus(set_, small);

    const auto check_stages = [&] {
      check_modulus_switch(small, degrees, inspection);
      check_one_step(task.keys, batch_, job.product(), inputs_, inspection);
    };
    if (!WithKeyswitch) check_stages();
    if (job.product() == Product::kExact) check_whole_bootstraps(job, items, small, inspection);

    std::vector<ExpectedPhase> expected(items.size());
#pragma omp parallel for
    for (size_t i = 0; i < items.size(); ++i) {
      const auto table = task.tables[task.table_indices[items[i]]];
      expected[i] = {task.output_indices[items[i]],
                     reference::noiseless_phase(keys_, degrees[i], table)};
    }
    const bool phases_checked =
        check_phases(job, keys_, task.keyswitches_last() ? KeyChoice::kSmall : KeyChoice::kBig,
                     expected, inspection);
    if (WithKeyswitch && !phases_checked) check_stages();
  }

 private:
  void check_modulus_switch(const LweList& small, const DegreeList& expected,
                            Inspection& inspection) {
    const std::string stage = "modulus switch";
    const Task task = ModulusSwitchTask{spec().keys, small};
    if (const auto job = inspection.run_stage(stage, task)) {
      Comparison comparison(stage, {{"ciphertext"}, {"degree", expected.width()}});
      comparison.add(0, expected.values(), job->read_all<Degree>());
      comparison.conclude();
    }
  }

  /// `small` holds the bootstrap's input for each of `items`.
  void check_whole_bootstraps(const Job& job, const std::vector<size_t>& items,
                              const LweList& small, Inspection& inspection) {
    if (set_.bootstrap_key_bytes() > kReferenceKeyBytes) {
      return inspection.note("the key is too large for the reference to repeat a whole bootstrap");
    }
    const BootstrapTask& task = spec();
    const std::vector<size_t> rows = inputs_.sample(items.size(), kExactBootstraps);
    note_sample(inspection, rows.size(), batch_, "ciphertexts word for word");
    std::vector<size_t> chosen(rows.size());
    std::ranges::transform(rows, chosen.begin(), [&](size_t row) { return items[row]; });

    LweList expected = reference::bootstrap(keys_, small.select(rows),
                                            task.tables.select(task.table_indices.at(chosen)));
    if (task.keyswitches_last()) expected = reference::keyswitch(keys_, expected);
    check_ciphertexts("exact bootstrap", job, task.output_indices.at(chosen), expected);
  }

  const KeySource& keys_;
  const Parameters& set_;
  size_t batch_;
  Inputs inputs_;
};

// Odd sizes leave the last block of every kernel part full; on an H100 these reach each of them.
std::vector<CaseId> pbs_cases(const Selection& selection, const Parameters* set) {
  return batch_cases({"pbs"}, selection, *set, {{1, 67, 2115}, {1, 32, 4096}, {1, 33}, {1, 16}});
}

std::vector<CaseId> ks_pbs_cases(const Selection& selection, const Parameters* set) {
  return batch_cases({"ks-pbs"}, selection, *set, {{34}, {1, 4096}, {4}, {16}});
}

}  // namespace

constexpr Operation kPbs{"pbs", Uses::kBootstrap, {}, pbs_cases, make_case<BootstrapCase<false>>};
constexpr Operation kKsPbs{
    "ks-pbs", Uses::kBootstrap, {}, ks_pbs_cases, make_case<BootstrapCase<true>>};

}  // namespace fhegpu::ops
