// `pbs`, the programmable bootstrap, and `ks-pbs`, which has the keyswitch before or after it, as
// the set's key choice says.
//
// An exact variant is compared word for word with the reference. An FFT cannot be: one rounding
// error changes a digit of the next step, and from there the ciphertext is unrelated to the exact
// one, though it decrypts alike. So there are three more checks, whose bounds are set at the
// false-alarm rate. The outputs' phases catch a wrong rotation, table or index. Their variance
// catches noise that has grown. One step by itself, compared coefficient by coefficient, catches a
// loss of precision that the key's own noise would hide. A black box, whose keys the reference does
// not have, gets only the first two. docs/reference/checking.md has the bounds.

#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/checks/likely_cause.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/checks/stage_checks.hpp"
#include "app/checks/step_check.hpp"
#include "app/checks/stress.hpp"
#include "app/harness/timing.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/diagnosis.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"

namespace fhegpu::ops {
namespace {

constexpr std::string_view kSoak = "soak";
constexpr std::string_view kTwoThreads = "two-threads";
constexpr std::string_view kFullDevice = "full-device";
constexpr std::array kKinds{kSoak, kTwoThreads, kFullDevice, kManyLut};

/// The number of whole bootstraps that the reference repeats for an exact variant.
constexpr size_t kExactBootstraps = 4;
/// The GGSW words that the reference multiplies by to check one step: 128 ciphertexts at N = 2048.
constexpr size_t kComparedGgswWords = size_t{1} << 20;

class BootstrapCase final : public harness::CaseOf<backends::BootstrapTask> {
 public:
  BootstrapCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : BootstrapCase(backends::BootstrapTask{keys, {}, {}, {}, {}, {}}, id, seed) {
    backends::BootstrapTask& task = specific_task();
    task.with_keyswitch = id.op == kKsPbs.name;
    task.inputs = inputs_.ciphertexts(
        *keys, task.with_keyswitch ? set_.key_choice : KeyChoice::kSmall, id.batch);
    task.tables = inputs_.tables(*keys);
    task.input_indices = inputs_.permutation(id.batch);
    task.table_indices = inputs_.random_indices(id.batch, task.tables.count());
    task.output_indices = inputs_.permutation(id.batch);
  }

  BootstrapCase(backends::BootstrapTask task, const harness::CaseId& id, Seed seed)
      : set_(task.keys->parameters()), id_(id), seed_(seed), inputs_(seed, id) {
    specific_task() = std::move(task);
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const override {
    return {.unit = "bootstraps",
            .items = static_cast<double>(specific_task().count()),
            .demands = harness::bootstrap_demands(set_, specific_task().count(), job.product())};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const backends::BootstrapTask& task = specific_task();
    const bool black_box = task.keys->backend().black_box;
    if (black_box) checks::require_decryptable(*task.keys, task.with_keyswitch, task.count());
    const size_t most =
        task.keyswitches_first() ? checks::keyswitch_budget(set_) : checks::kMostPhases;
    const checks::BootstrapSample& sample =
        sample_.emplace(task, inputs_.sample(task.count(), inspection.budget(most)));
    checks::note_sample(inspection, sample.items.size(), task.count(), "ciphertexts");

    // The output comes first, so that it is judged even if the backend fails at a single stage.
    const bool exact = job.product() == noise::Product::kExact;
    bool compared = exact && !inspection.is_brief() && check_words(sample, job, inspection);
    const bool phases_checked = checks::check_bootstrapped(job, *task.keys, sample.output_key(),
                                                           sample.phases(), inspection);
    if (exact && inspection.is_brief() && !phases_checked) {
      compared = check_words(sample, job, inspection);
    }
    checks::check_unnamed_rows(job, task.output_indices, task.output_words());

    // `ks-pbs` leaves the single stages to `pbs`, unless they are all that can show a fault.
    if (!black_box && !inspection.is_brief() && !(task.with_keyswitch && phases_checked)) {
      checks::check_modulus_switch(sample, inspection);
      checks::check_step({.keys = task.keys,
                          .step = inputs_.below(set_.steps()),
                          .batch = task.count(),
                          .product = job.product(),
                          .compared = std::max<size_t>(3, kComparedGgswWords / set_.ggsw_words()),
                          .reports_precision = true},
                         inputs_, inspection);
    }
    if (!compared && !phases_checked) throw Unsupported(checks::kTooNoisyToCheck);
  }

  [[nodiscard]] std::string likely_cause(const backends::Job& job, const backends::Task* previous,
                                         harness::Inspection& inspection) const override {
    return checks::likely_cause(specific_task(), job, previous, inspection);
  }

  void find_first_wrong_stage(const backends::Job& job, harness::Inspection& inspection) override {
    if (sample_) ops::find_first_wrong_stage(*sample_, job, inputs_, inspection);
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(checks::items_of(specific_task()), task(), job, inspection);
  }

  void stress(const harness::Call& call, harness::Inspection& inspection) override {
    if (id_.kind == kSoak) {
      const auto make = [&](Seed seed) {
        return make_case<BootstrapCase>(id_, specific_task().keys, seed);
      };
      checks::soak(call, seed_, make, inspection);
    }
    if (id_.kind == kTwoThreads) checks::run_on_two_threads(task(), inspection);
    if (id_.kind == kFullDevice) {
      checks::run_on_full_device(task(), inspection,
                                 [&](const backends::Job& job) { check(job, inspection); });
    }
  }

 private:
  /// Compares a few outputs word for word with the reference's exact bootstrap. Returns false if
  /// the reference cannot give them.
  bool check_words(const checks::BootstrapSample& sample, const backends::Job& job,
                   harness::Inspection& inspection) {
    if (!checks::can_repeat_bootstraps(set_, inspection)) return false;
    const backends::BootstrapTask& task = specific_task();
    const std::vector<size_t> rows =
        inputs_.sample(sample.items.size(), inspection.budget(kExactBootstraps));
    checks::note_sample(inspection, rows.size(), task.count(), "ciphertexts word for word");
    std::vector<size_t> chosen(rows.size());
    std::ranges::transform(rows, chosen.begin(), [&](size_t row) { return sample.items[row]; });

    LweList expected = reference::bootstrap(*task.keys, sample.before_switch().select(rows),
                                            task.tables.select(task.table_indices.at(chosen)),
                                            inspection.backend().group_order());
    if (task.keyswitches_last()) expected = reference::keyswitch(*task.keys, expected);
    checks::check_ciphertexts("exact bootstrap", job, task.output_indices.at(chosen), expected);
    inspection.add_checked_bits(kWordBits);
    return true;
  }

  const Parameters& set_;
  harness::CaseId id_;
  Seed seed_;
  checks::Inputs inputs_;
  /// The items that the last check looked at.
  std::optional<checks::BootstrapSample> sample_;
};

std::unique_ptr<harness::Case> make_pbs_case(const harness::CaseId& id, const SharedKeys& keys,
                                             Seed seed) {
  return (id.kind == kManyLut ? make_many_lut_case : make_case<BootstrapCase>)(id, keys, seed);
}

std::vector<harness::FurtherCall> further_calls(const harness::CaseId& id, const SharedKeys& keys,
                                                Seed seed, bool on_gpu) {
  if (id.kind == kManyLut) return many_lut_calls(id, keys, seed, on_gpu);
  if (!id.kind.empty()) return {};  // The plain case of the same set makes them.
  auto calls = checks::edited_tasks<backends::BootstrapTask, BootstrapCase>(id, keys, seed, on_gpu);
  // Only with a keyswitch are the outputs under the key of the inputs.
  if (id.op != kKsPbs.name) return calls;
  const auto feed_back = [=](const backends::Task& previous, const backends::Job& job) {
    auto task = previous.as<backends::BootstrapTask>();
    task.inputs = LweList(job.read_all(), task.output_words());
    return std::make_unique<BootstrapCase>(std::move(task), id, seed);
  };
  // General index arrays leave rows of the output unwritten, so this call comes before that one.
  calls.insert(std::ranges::find_if(calls, &harness::FurtherCall::has_general_indices),
               {.name = "outputs as inputs", .make = feed_back, .reads_previous_output = true});
  return calls;
}

/// Returns the batches of `--thorough`: one past a grid's y or z limit, and one whose output passes
/// 4 GiB, as far as they are affordable. They catch an index of 16 bits and an offset of 32.
std::vector<size_t> large_batches(const harness::Selection& selection, const Parameters& set) {
  const size_t affordable = checks::affordable_bootstraps(set, selection.on_gpu);
  const size_t past_4_gib = (size_t{1} << 32) / (set.large_dimension() * set.word_bytes());
  std::vector<size_t> batches{std::min(harness::kPast16Bits, affordable)};
  if (past_4_gib > batches[0] && past_4_gib <= std::min(affordable, harness::kLargestBatch)) {
    batches.push_back(past_4_gib);
  }
  return batches;
}

/// Returns the kinds that join the plain bootstraps when `--kind` names none.
std::vector<std::string_view> default_kinds(const harness::Selection& selection) {
  std::vector<std::string_view> kinds;
  if (selection.thorough) kinds = {kSoak, kTwoThreads};
  if (selection.thorough && selection.on_gpu) kinds.push_back(kFullDevice);
  // `--op pbs` leaves many-LUT out, since a backend that lacks it could not pass that run.
  const bool verifies_all =
      selection.scope == harness::Scope::kDefault && selection.purpose == harness::Purpose::kVerify;
  if (verifies_all || selection.scope == harness::Scope::kAll) kinds.push_back(kManyLut);
  return kinds;
}

/// Lists the plain bootstraps, and then the other kinds. The odd batches of `verify` leave the last
/// thread block of a kernel part full, and on an H100 they reach each of the kernels.
std::vector<harness::CaseId> pbs_cases(const harness::Selection& selection, const Parameters* set) {
  const bool adds_large = selection.thorough && selection.batches.empty();
  const std::vector<std::string> kinds = chosen_kinds(selection, kKinds, default_kinds(selection));

  std::vector<harness::CaseId> cases;
  if (kinds.empty() || selection.kinds.empty()) {
    cases = batch_cases({"pbs"}, selection, *set,
                        {.verify_on_gpu = {1, 67, 149, 403, 2115},
                         .bench_on_gpu = {1, 32, 4096},
                         .verify_on_host = {1, 33},
                         .bench_on_host = {1, 16}});
    for (const size_t batch : adds_large ? large_batches(selection, *set) : std::vector<size_t>{}) {
      cases.push_back({.op = "pbs", .params = set->name, .batch = batch});
    }
  }
  for (const std::string& kind : kinds) {
    // Each function needs two of the table's values.
    if (kind == kManyLut && set->plaintext_modulus() < 4) continue;
    const harness::CaseId id{.op = "pbs", .params = set->name, .kind = kind};
    Defaults<size_t> batches{.verify_on_gpu = {67, 2115},
                             .bench_on_gpu = {67},
                             .verify_on_host = {9},
                             .bench_on_host = {9}};
    if (kind == kManyLut) {
      batches.survey_on_gpu = {67};
      batches.survey_on_host = {1};
    }
    std::ranges::copy(batch_cases(id, selection, *set, batches), std::back_inserter(cases));
    if (kind == kManyLut) add_large_case(cases, id, selection, set->bootstrap_key_bytes());
  }
  return cases;
}

std::vector<harness::CaseId> ks_pbs_cases(const harness::Selection& selection,
                                          const Parameters* set) {
  return batch_cases({"ks-pbs"}, selection, *set,
                     {.verify_on_gpu = {34},
                      .bench_on_gpu = {1, 4096},
                      .verify_on_host = {4},
                      .bench_on_host = {16}});
}

}  // namespace

constexpr harness::Operation kPbs{.name = "pbs",
                                  .uses = harness::Uses::kBootstrap,
                                  .kinds = kKinds,
                                  .cases = pbs_cases,
                                  .make = make_pbs_case,
                                  .further_calls = further_calls};
constexpr harness::Operation kKsPbs{.name = "ks-pbs",
                                    .uses = harness::Uses::kBootstrap,
                                    .cases = ks_pbs_cases,
                                    .make = make_case<BootstrapCase>,
                                    .further_calls = further_calls};

}  // namespace fhegpu::ops
