// `blind-rotate`: the modulus switch and the whole blind rotation, which is a bootstrap without its
// sample extraction. The drift technique is left out, since it only changes the inputs.
//
// It is checked as a bootstrap is (see pbs.cpp), and at the same false-alarm rate. The output is a
// GLWE, so all N coefficients of its phase are compared, where a bootstrap shows only one.

#include <numeric>

#include "app/backends/reference_backend.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/error_bits.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/checks/step_check.hpp"
#include "app/harness/timing.hpp"
#include "app/model/host.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/diagnosis.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/glwe_key.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {
namespace {

/// The words of output whose phases are checked in one case: 4096 ciphertexts of `2_2`.
constexpr size_t kComparedWords = size_t{1} << 24;
/// The number of whole rotations that the reference repeats for an exact variant.
constexpr size_t kExactRotations = 4;
constexpr size_t kComparedInAStep = 16;

/// Returns the task that has only these items.
backends::RotationTask select(const backends::RotationTask& task,
                              const std::vector<size_t>& items) {
  const std::vector<size_t> tables = task.table_indices.at(items);
  return {task.keys, task.inputs.select(items), task.tables, {{tables.begin(), tables.end()}}};
}

class BlindRotateCase final : public harness::CaseOf<backends::RotationTask> {
 public:
  BlindRotateCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : set_(keys->parameters()), inputs_(seed, id) {
    backends::RotationTask& task = specific_task();
    task.keys = keys;
    task.inputs = inputs_.ciphertexts(*keys, KeyChoice::kSmall, id.batch);
    task.tables = inputs_.tables(*keys);
    task.table_indices = inputs_.random_indices(id.batch, task.tables.count());
  }

  /// Clears the mask of every second input, starting with the first.
  void make_trivial() {
    LweList& lwes = specific_task().inputs;
    for (size_t c = 0; c < lwes.count(); c += 2) {
      std::ranges::fill(lwes[c], 0);
      lwes[c].back() = inputs_.word() & checks::modulus_mask(set_, KeyChoice::kSmall);
    }
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const override {
    return {.unit = "rotations",
            .items = static_cast<double>(count()),
            .demands = harness::bootstrap_demands(set_, count(), job.product())};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const std::vector<size_t> items =
        inputs_.sample(count(), inspection.budget(kComparedWords / set_.glwe_words()));
    checks::note_sample(inspection, items.size(), count(), "ciphertexts");
    const Sample sample(specific_task(), items, job);

    compare_all_phases(sample, job.product(), inspection);
    const bool phases_checked = check_as_bootstraps(sample, job, inspection);
    const bool compared = job.product() == noise::Product::kExact &&
                          !(inspection.is_brief() && phases_checked) &&
                          compare_words(sample, inspection);
    if (!inspection.is_brief()) {
      checks::check_step({.keys = specific_task().keys,
                          .step = inputs_.below(set_.steps()),
                          .batch = count(),
                          .product = job.product(),
                          .compared = kComparedInAStep,
                          .reports_precision = true},
                         inputs_, inspection);
    }
    if (!compared && !phases_checked) throw Unsupported(checks::kTooNoisyToCheck);
  }

  void find_first_wrong_stage(const backends::Job& job, harness::Inspection& inspection) override {
    check_every_step(specific_task().keys, count(), job.product(), inputs_, inspection);
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) override {
    const auto excerpt = [&](const std::vector<size_t>& wanted) {
      return checks::Excerpt{select(specific_task(), wanted), wanted};
    };
    const auto output = [](const backends::Task& any, const backends::Job& own, size_t item) {
      return checks::output_row(own, any.as<backends::RotationTask>().inputs.count(), item);
    };
    checks::check_reproducibility({set_, count(), excerpt, output}, task(), job, inspection);
  }

 private:
  /// The items that are checked, with their degrees and their outputs.
  struct Sample {
    Sample(const backends::RotationTask& whole, std::vector<size_t> chosen,
           const backends::Job& job)
        : items(std::move(chosen)),
          task(select(whole, items)),
          degrees(reference::switch_modulus(whole.keys->parameters(), task.inputs)),
          outputs(items.size(), whole.tables.width()) {
      for (size_t i = 0; i < items.size(); ++i) {
        std::ranges::copy(checks::output_row(job, whole.inputs.count(), items[i]),
                          outputs[i].begin());
        checks::require_written(job, outputs[i], items[i]);
      }
    }

    std::vector<size_t> items;
    backends::RotationTask task;
    DegreeList degrees;
    GlweList outputs;
  };

  [[nodiscard]] size_t count() const { return specific_task().inputs.count(); }

  /// Compares each output's phase with that of its table, rotated in the clear. A GLWE counts as
  /// its worst coefficient, since the places of the wrong ones could show the secret key.
  void compare_all_phases(const Sample& sample, noise::Product product,
                          harness::Inspection& inspection) const {
    const KeyMaterial& keys = *sample.task.keys;
    const size_t size = set_.polynomial_size;
    const Word tolerance = checks::tolerance_for(
        checks::output_noise(keys, KeyChoice::kLarge, product).limit, sample.items.size() * size);
    const reference::GlweKey secret(set_, keys.secrets().large);
    std::vector<std::vector<Word>> tables(sample.task.tables.count());
    parallel_for(tables.size(), [&](size_t t) { tables[t] = secret.phase(sample.task.tables[t]); });
    std::vector<std::vector<Word>> phases(sample.items.size());
    parallel_for(phases.size(), [&](size_t i) { phases[i] = secret.phase(sample.outputs[i]); });

    checks::ErrorMeter errors;
    harness::Comparison comparison("output phase", {{"ciphertext"}}, tolerance);
    for (size_t i = 0; i < phases.size(); ++i) {
      std::vector<Word> expected(size);
      reference::add_rotated(
          expected, tables[sample.task.table_indices[i]], size,
          reference::total_rotation(set_, sample.degrees[i], keys.secrets().small));
      errors.add(expected, phases[i]);
      const auto error_at = [&](size_t j) { return harness::distance(expected[j], phases[i][j]); };
      size_t worst = 0;
      for (size_t j = 1; j < size; ++j) worst = error_at(j) > error_at(worst) ? j : worst;
      comparison.add(sample.items[i], {&expected[worst], 1}, {&phases[i][worst], 1});
    }
    errors.report(tolerance, set_.torus_bits, inspection);
    comparison.conclude();
  }

  /// Extracts a sample from each output, and checks those as the outputs of a bootstrap. Their
  /// errors are independent, unlike those within one GLWE, so their variance can be judged. Returns
  /// false if the set is so noisy that phases say nothing.
  bool check_as_bootstraps(const Sample& sample, const backends::Job& job,
                           harness::Inspection& inspection) const {
    const backends::RotationTask& task = sample.task;
    const LweList lwes = reference::extract(set_, sample.outputs);
    backends::JobArrays arrays(backends::host_device());
    backends::HostRows(backends::written(backends::kOutputArray, set_, lwes.count(), lwes.width()),
                       arrays)
        .scatter(lwes);
    const backends::Job extraction(std::move(arrays), job.variant());

    std::vector<size_t> all(lwes.count());
    std::iota(all.begin(), all.end(), 0);
    const backends::BootstrapTask whole{task.keys, task.inputs,        task.tables,
                                        {},        task.table_indices, {}};
    checks::BootstrapSample bootstraps(whole, all);
    bootstraps.degrees = sample.degrees;  // These are without the drift technique.
    return checks::check_bootstrapped(extraction, *task.keys, KeyChoice::kLarge,
                                      bootstraps.phases(), inspection);
  }

  /// Compares a few outputs word for word with the reference's. Returns false if the reference
  /// cannot give them.
  bool compare_words(const Sample& sample, harness::Inspection& inspection) {
    if (!checks::can_repeat_bootstraps(set_, inspection)) return false;
    const std::vector<size_t> rows =
        inputs_.sample(sample.items.size(), inspection.budget(kExactRotations));
    checks::note_sample(inspection, rows.size(), count(), "ciphertexts word for word");
    const GlweList expected =
        reference::blind_rotate(*sample.task.keys, sample.degrees.select(rows),
                                sample.task.tables.select(sample.task.table_indices.at(rows)), 0,
                                inspection.backend().group_order());
    harness::Comparison comparison(
        "exact rotation",
        {{"ciphertext"}, {"polynomial", set_.glwe_size()}, {"coefficient", set_.polynomial_size}},
        0, set_.torus_bits);
    for (size_t i = 0; i < rows.size(); ++i)
      comparison.add(sample.items[rows[i]] * expected.width(), expected[i],
                     sample.outputs[rows[i]]);
    comparison.conclude();
    inspection.add_checked_bits(kWordBits);
    return true;
  }

  const Parameters& set_;
  checks::Inputs inputs_;
};

std::vector<harness::FurtherCall> further_calls(const harness::CaseId& id, const SharedKeys& keys,
                                                Seed seed, bool on_gpu) {
  auto calls = checks::redrawn_cases<make_case<BlindRotateCase>>(id, keys, seed, on_gpu);
  harness::CaseId smaller = id;
  smaller.batch = checks::smaller_batch(id, keys, on_gpu);
  const auto make_trivial = [=](const backends::Task&, const backends::Job&) {
    auto next = std::make_unique<BlindRotateCase>(smaller, keys, seed + 2);
    next->make_trivial();
    return next;
  };
  // The call with other keys stays the last, so that the case's own are loaded only once.
  calls.insert(std::prev(calls.end()), {"trivial ciphertexts among others", make_trivial});
  return calls;
}

/// A run that names no operation leaves the rotation to `pbs`, if the backend has that.
std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  const BackendTraits& backend = selection.backend;
  if (selection.scope == harness::Scope::kDefault &&
      (backend.has_bootstrap || !backend.has_blind_rotate)) {
    return {};
  }
  return batch_cases({"blind-rotate"}, selection, *set,
                     {.verify_on_gpu = {1, 67, 2115},
                      .bench_on_gpu = {1, 4096},
                      .verify_on_host = {1, 19},
                      .bench_on_host = {1, 16},
                      .survey_on_host = {3}});
}

}  // namespace

constexpr harness::Operation kBlindRotate{.name = "blind-rotate",
                                          .uses = harness::Uses::kBootstrap,
                                          .cases = cases,
                                          .make = make_case<BlindRotateCase>,
                                          .further_calls = further_calls};

}  // namespace fhegpu::ops
