// `squash`: noise squashing, which is the set's keyswitch and then a bootstrap to the 128-bit
// torus, whose outputs have very little noise for their modulus.
//
// It is checked as a bootstrap is (see pbs.cpp), with 128-bit words and at the same false-alarm
// rate. The outputs' phases catch a wrong rotation. Their variance and one step by itself catch a
// product that lacks the precision for such words. Any drift reduction is compared word for word.

#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/backends/reference_backend.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/checks/noise_check.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/checks/stage_checks.hpp"
#include "app/checks/step_check.hpp"
#include "app/harness/timing.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {
namespace {

constexpr size_t kComparedInAStep = 3;

/// Squashes the noise of each item by a bootstrap to the 128-bit torus. The output has an LWE of
/// 128-bit words for each item. The inputs are under the small key, unless they are to be
/// keyswitched first.
struct SquashTask {
  SharedKeys keys;
  LweList inputs;
  backends::IndexArray input_indices;
  backends::IndexArray output_indices;
  bool with_keyswitch = false;

  void add_stages(const backends::JobBuilder& job) const {
    const CompanionKeys& companions = keys->companions();
    const std::shared_ptr<const SquashingKey>& ggsws = companions.squashing;
    const std::shared_ptr<const DriftKey>& zeros = companions.squashing_drift;
    backends::Chain chain(job, keys, inputs.count(),
                          backends::supplied(backends::kInputArray, keys, inputs, input_indices));
    if (with_keyswitch) chain.add_keyswitch();
    if (zeros && !job.fuses_stages) chain.add_drift_reduction(zeros);
    const size_t words_128 = ggsws->parameters().large_dimension() + 1;
    const backends::Batch batch = chain.next(backends::written(
        backends::kOutputArray, keys->parameters(), inputs.count(), 2 * words_128, output_indices));
    const auto on_library = [&](const backends::LibraryCall& library) {
      const backends::SharedKey key = library.backend.squashing_key(keys);
      if (zeros) key->set_drift_key(*library.backend.drift_key(zeros));
      return library.launch_with<SquashPlan>(key, batch, batch.set());
    };
    const auto on_plugin = [&](const backends::PluginCall& plugin) {
      const auto call = plugin.operation(plugin.functions.squash, "squash", keys,
                                         backends::plugin::KeyToLoad::for_squash(ggsws));
      fhegpu_batch request = plugin.request_for(batch);
      request.steps = ggsws->parameters().steps();
      return backends::Launch{plugin.variant, call(request)};
    };
    const auto on_reference = [&](backends::JobArrays& arrays) {
      return backends::mapping(
          batch, arrays, [ggsws](const LweList& lwes) { return reference::squash(*ggsws, lwes); });
    };
    job.add({on_library, on_plugin, on_reference});
  }
};

/// Returns the secret key that the inputs are under, for checks::edited_tasks().
KeyChoice input_key(const SquashTask& task) {
  return task.with_keyswitch ? KeyChoice::kLarge : KeyChoice::kSmall;
}

/// Returns a squash's items, for checks::check_reproducibility().
checks::Items items_of(const SquashTask& task) {
  const auto excerpt = [&task](const std::vector<size_t>& wanted) {
    const LweList inputs = task.inputs.select(task.input_indices.at(wanted));
    return checks::Excerpt{SquashTask{task.keys, inputs, {}, {}, task.with_keyswitch}, wanted};
  };
  const auto output = [](const backends::Task& any, const backends::Job& job, size_t item) {
    const auto& own = any.as<SquashTask>();
    return checks::output_row(job, own.inputs.count(), own.output_indices[item]);
  };
  return {task.keys->companions().squashing->parameters(), task.inputs.count(), excerpt, output};
}

class SquashCase : public harness::CaseOf<SquashTask> {
 public:
  SquashCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : SquashCase(*keys, id.batch, checks::Inputs(seed, id)) {
    const KeyChoice input_key = keys->parameters().key_choice;
    specific_task() = {.keys = keys,
                       .inputs = inputs_.ciphertexts(*keys, input_key, count_),
                       .input_indices = inputs_.permutation(count_),
                       .output_indices = inputs_.permutation(count_),
                       .with_keyswitch = input_key == KeyChoice::kLarge};
  }

  SquashCase(SquashTask task, const harness::CaseId& id, Seed seed)
      : SquashCase(*task.keys, task.inputs.count(), checks::Inputs(seed, id)) {
    specific_task() = std::move(task);
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const final {
    return {.unit = "squashes",
            .items = static_cast<double>(count_),
            .demands = harness::bootstrap_demands(key_.parameters(), count_, noise::Product::kFft)};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    draw_sample(inspection.budget(checks::keyswitch_budget(specific_task().keys->parameters())));
    checks::note_sample(inspection, items_.size(), count_, "ciphertexts");
    const Phases phases = phases_of(job);
    const checks::ErrorSample sample = errors_of(phases, job);
    const double tolerance =
        noise::largest_z_score(items_.size()) * std::sqrt(sample.model.tail_variance);
    if (tolerance >= to_turns(key_.parameters().delta()))
      throw Unsupported(checks::kTooNoisyToCheck);

    checks::Comparison128 comparison("output phase", {{"ciphertext"}}, tolerance);
    for (size_t i = 0; i < items_.size(); ++i) {
      comparison.add(specific_task().output_indices[items_[i]], {&phases.expected[i], 1},
                     {&phases.found[i], 1});
      // Zeros would pass for an output of message 0.
      if (phases.expected[i] != 0) inspection.add_checked_bits(-std::log2(2 * tolerance));
    }
    comparison.conclude();
    if (inspection.is_brief()) return;
    inspection.report(checks::check_variance(sample, inspection));
    // The drift technique adds an encryption of zero. Any of them gives the same message, so the
    // phases cannot show a wrong choice.
    check_drift(inspection);
    check_one_step(inputs_.below(key_.parameters().steps()), job, inspection);
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(items_of(specific_task()), task(), job, inspection);
  }

  void find_first_wrong_stage(const backends::Job& job, harness::Inspection& inspection) final {
    const SquashTask& task = specific_task();
    if (task.with_keyswitch)
      checks::check_keyswitch(task.keys, sampled_inputs(), small_, inspection);
    check_drift(inspection);
    const Parameters& set = key_.parameters();
    const size_t affordable = checks::kReferenceKeyBytes * set.steps() / set.bootstrap_key_bytes();
    for (const size_t step : inputs_.sample(set.steps(), std::max<size_t>(2, affordable))) {
      if (!check_one_step(step, job, inspection)) return;
    }
  }

 protected:
  /// The noiseless phase and the output's phase, for every item of the sample.
  struct Phases {
    std::vector<Torus128> expected;
    std::vector<Torus128> found;
  };

  /// Chooses at most `most` items, and has the reference take them as far as the modulus switch.
  void draw_sample(size_t most) {
    items_ = inputs_.sample(count_, most);
    small_ = specific_task().with_keyswitch
                 ? reference::keyswitch(*specific_task().keys, sampled_inputs())
                 : sampled_inputs();
    before_switch_ = drift_key_ ? reference::reduce_drift(*drift_key_, small_) : small_;
  }

  [[nodiscard]] Phases phases_of(const backends::Job& job) const {
    const Parameters& set = key_.parameters();
    const DegreeList degrees = reference::switch_modulus(set, before_switch_);
    const std::vector<Torus128> table = reference::squashing_table(set);
    const size_t width = set.large_dimension() + 1;
    Phases phases;
    for (size_t i = 0; i < items_.size(); ++i) {
      const size_t row = specific_task().output_indices[items_[i]];
      // The job reads 64-bit words here, two for each word of the output.
      checks::require_written(job, job.read(2 * row * width, 2 * width), row);
      phases.expected.push_back(reference::noiseless_phase(key_, degrees[i], table));
      phases.found.push_back(
          reference::phase(job.read<Torus128>(row * width, width), key_.secrets().large));
    }
    return phases;
  }

  /// Returns the phases' errors, with the noise model of a correct squash.
  [[nodiscard]] checks::ErrorSample errors_of(const Phases& phases,
                                              const backends::Job& job) const {
    checks::ErrorSample sample{
        .model = noise::bootstrap_noise_model(key_.parameters(), key_.secrets(), {job.product()})};
    for (size_t i = 0; i < items_.size(); ++i)
      sample.errors.push_back(to_turns(phases.found[i] - phases.expected[i]));
    return sample;
  }

  const SquashingKey& key_;
  std::shared_ptr<const DriftKey> drift_key_;
  size_t count_;
  checks::Inputs inputs_;
  // The items that the last check looked at, after any keyswitch, and after any drift reduction.
  std::vector<size_t> items_;
  LweList small_;
  LweList before_switch_;

 private:
  SquashCase(const KeyMaterial& keys, size_t count, checks::Inputs inputs)
      : key_(*keys.companions().squashing),
        drift_key_(keys.companions().squashing_drift),
        count_(count),
        inputs_(std::move(inputs)) {}

  [[nodiscard]] LweList sampled_inputs() const {
    return specific_task().inputs.select(specific_task().input_indices.at(items_));
  }

  /// Checks the drift reduction by itself, if the squash has one.
  void check_drift(harness::Inspection& inspection) {
    if (!drift_key_) return;
    checks::check_drift_reduction({specific_task().keys, drift_key_, small_}, before_switch_,
                                  inspection);
    // A kernel that measures the drift slightly wrongly often picks the same encryption of zero all
    // the same, and a batch of squashes is small. So the stage gets more inputs.
    constexpr size_t kMoreInputs = 64;
    const LweList more = inputs_.uniform_ciphertexts(specific_task().keys->parameters(),
                                                     KeyChoice::kSmall, kMoreInputs);
    checks::check_drift_reduction({specific_task().keys, drift_key_, more},
                                  reference::reduce_drift(*drift_key_, more), inspection);
  }

  bool check_one_step(size_t step, const backends::Job& job, harness::Inspection& inspection) {
    return checks::check_step_128(
        {specific_task().keys, step, count_, job.product(), kComparedInAStep}, inputs_, inspection);
  }
};

/// The case of `noise`. It leaves out the keyswitch, whose noise a bootstrap removes.
class SquashNoise final : public SquashCase {
 public:
  SquashNoise(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : SquashCase(id, keys, seed) {
    specific_task().inputs = inputs_.noise_samples(*keys, KeyChoice::kSmall, count_);
    specific_task().with_keyswitch = false;
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    draw_sample(count_);
    const harness::NoiseResult outputs =
        checks::check_noise(errors_of(phases_of(job), job), inspection);
    checks::study_squash_failures(*specific_task().keys, small_,
                                  reference::switch_modulus(key_.parameters(), before_switch_),
                                  outputs, inspection);
  }
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  const Companions& companions = set->companions;
  return companion_cases(kSquash, static_cast<bool>(companions.squashing),
                         companions.squashing_error, selection, *set,
                         {.verify_on_gpu = {1, 34, 259},
                          .bench_on_gpu = {1, 32, 1024},
                          .verify_on_host = {2, 5},
                          .bench_on_host = {4},
                          .noise_on_gpu = {4000},
                          .noise_on_host = {64},
                          .survey_on_gpu = {34},
                          .survey_on_host = {1}});
}

size_t key_bytes(const Parameters& set) { return squashing_set(set).bootstrap_key_bytes(); }

}  // namespace

constexpr harness::Operation kSquash =
    companion_operation("squash", harness::Uses::kKeys, cases, key_bytes, kNeedsSquashing,
                        make_case<SquashCase>, checks::edited_tasks<SquashTask, SquashCase>);
constexpr harness::Operation kSquashNoise = companion_operation(
    "squash", harness::Uses::kKeys, cases, key_bytes, kNeedsSquashing, make_case<SquashNoise>);

}  // namespace fhegpu::ops
