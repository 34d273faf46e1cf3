// `pbs`, and `ks-pbs`: a bootstrap with the keyswitch before or after it, as the key choice says.

#include "app/ops/budget.hpp"
#include "app/ops/defaults.hpp"
#include "app/ops/demands.hpp"
#include "app/ops/diagnosis.hpp"
#include "app/ops/operations.hpp"
#include "app/ops/step_check.hpp"
#include "app/ops/stress.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"

namespace fhegpu::ops {
namespace {

constexpr std::string_view kSoak = "soak";
constexpr std::string_view kTwoThreads = "two-threads";
constexpr std::string_view kFullDevice = "full-device";
constexpr std::array kKinds{kSoak, kTwoThreads, kFullDevice};

/// Whole bootstraps that the reference repeats for an exact variant.
constexpr size_t kExactBootstraps = 4;
/// GGSW words that the reference multiplies by for one step: 128 ciphertexts at N = 2048.
constexpr size_t kComparedGgswWords = size_t{1} << 20;

template <bool WithKeyswitch>
class BootstrapCase final : public CaseOf<BootstrapTask> {
 public:
  BootstrapCase(const CaseId& id, const SharedKeys& keys, Seed seed)
      : keys_(*keys),
        set_(keys->parameters()),
        batch_(id.batch),
        kind_(id.kind),
        inputs_(seed, id) {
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

  [[nodiscard]] Work work() const override {
    return {.unit = "bootstraps",
            .items = static_cast<double>(batch_),
            .demands = bootstrap_demands(set_, batch_)};
  }

  void check(const Job& job, Inspection& inspection) override {
    const size_t budget = spec().keyswitches_first() ? keyswitch_budget(set_) : kPastGridLimit;
    const BootstrapSample sample(spec(), inputs_.sample(batch_, budget));
    note_sample(inspection, sample.items.size(), batch_, "ciphertexts");
    try {
      check_result(sample, job, inspection);
    } catch (const WrongResult&) {
      find_first_wrong_stage(sample, job, inputs_, inspection);
      throw;
    }

    if (kind_ == kSoak) soak(task(), inspection);
    if (kind_ == kTwoThreads) run_on_two_threads(task(), inspection);
    if (kind_ == kFullDevice) {
      run_on_full_device(task(), inspection,
                         [&](const Job& cramped) { check_result(sample, cramped, inspection); });
    }
  }

 private:
  void check_result(const BootstrapSample& sample, const Job& job, Inspection& inspection) {
    const auto check_stages = [&] {
      check_modulus_switch(sample, inspection);
      const size_t compared = std::max<size_t>(3, kComparedGgswWords / set_.ggsw_words());
      check_step({spec().keys, inputs_.below(set_.steps()), batch_, job.product(), compared},
                 inputs_, inspection);
    };
    if (!WithKeyswitch) check_stages();
    if (job.product() == Product::kExact) check_whole_bootstraps(sample, job, inspection);
    const bool phases_checked =
        check_phases(job, keys_, sample.output_key(), sample.phases(), inspection);
    if (WithKeyswitch && !phases_checked) check_stages();
  }

  void check_whole_bootstraps(const BootstrapSample& sample, const Job& job,
                              Inspection& inspection) {
    if (!can_repeat_bootstraps(set_, inspection)) return;
    const BootstrapTask& task = spec();
    const std::vector<size_t> rows = inputs_.sample(sample.items.size(), kExactBootstraps);
    note_sample(inspection, rows.size(), batch_, "ciphertexts word for word");
    std::vector<size_t> chosen(rows.size());
    std::ranges::transform(rows, chosen.begin(), [&](size_t row) { return sample.items[row]; });

    LweList expected = reference::bootstrap(keys_, sample.small.select(rows),
                                            task.tables.select(task.table_indices.at(chosen)),
                                            inspection.backend().group_order());
    if (task.keyswitches_last()) expected = reference::keyswitch(keys_, expected);
    check_ciphertexts("exact bootstrap", job, task.output_indices.at(chosen), expected);
  }

  const KeySource& keys_;
  const Parameters& set_;
  size_t batch_;
  std::string kind_;
  Inputs inputs_;
};

/// A batch past a grid's y or z limit and, where it is affordable, one whose output passes 4 GiB.
std::vector<size_t> large_batches(const Selection& selection, const Parameters& set) {
  const size_t affordable = affordable_bootstraps(set, selection.on_gpu);
  const size_t past_4_gib = (size_t{1} << 32) / (set.large_dimension() * sizeof(Word));
  std::vector<size_t> batches{std::min(kPastGridLimit, affordable)};
  if (past_4_gib > batches[0] && past_4_gib <= std::min(affordable, kLargestBatch)) {
    batches.push_back(past_4_gib);
  }
  return batches;
}

// Odd sizes leave the last block of every kernel part full; on an H100 these reach each of them.
std::vector<CaseId> pbs_cases(const Selection& selection, const Parameters* set) {
  const bool adds_large = selection.thorough && selection.batches.empty();
  const std::vector<std::string> kinds =
      chosen_kinds(selection, kKinds,
                   std::span(kKinds).first(
                       !selection.thorough ? 0 : kKinds.size() - (selection.on_gpu ? 0 : 1)));

  std::vector<CaseId> cases;
  if (kinds.empty() || selection.kinds.empty()) {
    cases = batch_cases({"pbs"}, selection, *set,
                        {{1, 67, 149, 403, 2115}, {1, 32, 4096}, {1, 33}, {1, 16}});
    for (const size_t batch : adds_large ? large_batches(selection, *set) : std::vector<size_t>{}) {
      cases.push_back({.op = "pbs", .params = set->name, .batch = batch});
    }
  }
  for (const std::string& kind : kinds) {
    const auto ids =
        batch_cases({.op = "pbs", .kind = kind}, selection, *set, {{67, 2115}, {67}, {9}, {9}});
    cases.insert(cases.end(), ids.begin(), ids.end());
  }
  return cases;
}

std::vector<CaseId> ks_pbs_cases(const Selection& selection, const Parameters* set) {
  return batch_cases({"ks-pbs"}, selection, *set, {{34}, {1, 4096}, {4}, {16}});
}

}  // namespace

constexpr Operation kPbs{"pbs", Uses::kBootstrap, kKinds, pbs_cases,
                         make_case<BootstrapCase<false>>};
constexpr Operation kKsPbs{
    "ks-pbs", Uses::kBootstrap, {}, ks_pbs_cases, make_case<BootstrapCase<true>>};

}  // namespace fhegpu::ops
