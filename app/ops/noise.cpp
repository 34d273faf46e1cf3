// The cases of `fhegpu noise` for the keyswitch, the modulus switch and the bootstrap. Each runs
// its stage on uniformly random ciphertexts, and measures with the secret keys what the stage adds
// to a phase. checks::check_noise() judges those errors, and says which faults that catches. The
// noise cases of other operations are in those operations' files.

#include <algorithm>

#include <fmt/format.h>

#include "app/checks/inputs.hpp"
#include "app/checks/noise_check.hpp"
#include "app/checks/phase_check.hpp"
#include "app/io/text.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

/// What the stages' cases share. `StageTask` is the stage's task. Such a
/// case is never timed, so its work is only nominal.
template <class StageTask>
class NoiseCase : public harness::CaseOf<StageTask> {
 public:
  NoiseCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed, KeyChoice input_key)
      : keys_(*keys), set_(keys->parameters()), inputs_(seed, id) {
    this->specific_task().keys = keys;
    this->specific_task().inputs = inputs_.noise_samples(keys_, input_key, id.batch);
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const final {
    return {"samples", static_cast<double>(count())};
  }

 protected:
  [[nodiscard]] size_t count() const { return this->specific_task().inputs.count(); }

  /// Judges the errors, and reports their variance.
  void study(const checks::ErrorSample& sample, harness::Inspection& inspection) const {
    const harness::NoiseResult noise = checks::check_noise(sample, inspection);
    if (keys_.backend().black_box) checks::note_black_box(noise, inspection);
  }

  const KeyMaterial& keys_;
  const Parameters& set_;
  checks::Inputs inputs_;
};

class KeyswitchNoise final : public NoiseCase<backends::KeyswitchTask> {
 public:
  KeyswitchNoise(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : NoiseCase(id, keys, seed, KeyChoice::kLarge) {}

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const std::vector<Word> phases = checks::read_phases(job, keys_.secrets().small);
    checks::ErrorSample sample{.model = noise::keyswitch_noise_model(keys_)};
    for (size_t c = 0; c < count(); ++c) {
      sample.errors.push_back(
          to_turns(phases[c] - reference::phase(specific_task().inputs[c], keys_.secrets().large)));
    }
    study(sample, inspection);
  }
};

class ModulusSwitchNoise final : public NoiseCase<backends::ModulusSwitchTask> {
 public:
  ModulusSwitchNoise(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : NoiseCase(id, keys, seed, KeyChoice::kSmall) {
    specific_task().reduces_drift_first = static_cast<bool>(set_.companions.drift);
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const DegreeList degrees(job.read_all<Degree>(), set_.ggsw_count() + 1);
    study({.errors = checks::switch_errors(set_, keys_.secrets(), specific_task().inputs, degrees),
           .model = noise::modulus_switch_noise_model(keys_)},
          inspection);
  }
};

/// Studies random tables, whose digits are uniform as the formulas assume, and then checks the
/// variance of a smaller batch with lookup tables.
class BootstrapNoise final : public NoiseCase<backends::BootstrapTask> {
 public:
  BootstrapNoise(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : NoiseCase(id, keys, seed, KeyChoice::kSmall) {
    specific_task().tables = inputs_.random_tables(keys_, kRandomTables);
    specific_task().table_indices = inputs_.random_indices(id.batch, kRandomTables);
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    if (keys_.backend().black_box)
      checks::require_decryptable(keys_, /*with_keyswitch=*/false, count());
    study(errors_of(specific_task(), job).to_study(), inspection);
    check_lookup_tables(inspection);
  }

 private:
  static constexpr size_t kRandomTables = 3;
  /// The batch with lookup tables is smaller than the case's by this factor.
  static constexpr size_t kSamplesPerLookup = 8;

  checks::BootstrapErrors errors_of(const backends::BootstrapTask& task, const backends::Job& job) {
    const checks::BootstrapSample all(task,
                                      inputs_.sample(task.inputs.count(), task.inputs.count()));
    return {keys_, {job.product()}, all.phases(), checks::read_phases(job, keys_.secrets().large)};
  }

  /// Checks the variance with the tables that programs use. Their digits are not uniform, so a
  /// rounding that is harmless on random tables can add noise here.
  void check_lookup_tables(harness::Inspection& inspection) {
    const size_t batch = 1 + (count() - 1) / kSamplesPerLookup;
    backends::BootstrapTask lookups;
    lookups.keys = specific_task().keys;
    lookups.inputs = inputs_.noise_samples(keys_, KeyChoice::kSmall, batch);
    lookups.tables = inputs_.lookup_tables(set_);
    lookups.table_indices = inputs_.random_indices(batch, lookups.tables.count());
    const backends::Task task = std::move(lookups);
    const std::unique_ptr<backends::Job> job =
        inspection.run_stage("bootstrap with lookup tables", task);
    if (!job) return;
    const checks::ErrorSample sample =
        errors_of(task.as<backends::BootstrapTask>(), *job).lookup_tables;
    if (!checks::can_fail(sample)) return inspection.note("lookup tables are too noisy to measure");
    const harness::NoiseResult noise = checks::check_variance(sample, inspection);
    inspection.note(fmt::format("{} {}: variance {}, fails above {}", batch, sample.subject,
                                io::power_text(noise.variance), io::power_text(noise.detectable)));
  }
};

/// Returns a stage's cases. The default batch is 16,000 samples on a GPU and `on_host` otherwise,
/// and fewer for a costly set, so that a case takes a few seconds.
std::vector<harness::CaseId> sampled(const char* op, const harness::Selection& selection,
                                     const Parameters& set, size_t on_host) {
  constexpr size_t kSamples = 16000;
  constexpr size_t kCheapWords = 8192;
  const size_t cost = std::max<size_t>(1, set.ggsw_rows() * set.polynomial_size / kCheapWords);
  std::vector<harness::CaseId> cases;
  for (const size_t batch :
       chosen_or(selection.batches,
                 {std::max<size_t>(2, (selection.on_gpu ? kSamples : on_host) / cost)})) {
    cases.push_back({.op = op, .params = set.name, .batch = batch});
  }
  return cases;
}

std::vector<harness::CaseId> keyswitch_cases(const harness::Selection& selection,
                                             const Parameters* set) {
  return sampled("keyswitch", selection, *set, 1000);
}
std::vector<harness::CaseId> modulus_switch_cases(const harness::Selection& selection,
                                                  const Parameters* set) {
  return sampled("modulus-switch", selection, *set, 16000);
}
std::vector<harness::CaseId> pbs_cases(const harness::Selection& selection, const Parameters* set) {
  return sampled("pbs", selection, *set, 250);
}

}  // namespace

constexpr harness::Operation kKeyswitchNoise{.name = "keyswitch",
                                             .uses = harness::Uses::kKeys,
                                             .cases = keyswitch_cases,
                                             .make = make_case<KeyswitchNoise>};
constexpr harness::Operation kModulusSwitchNoise{.name = "modulus-switch",
                                                 .uses = harness::Uses::kKeys,
                                                 .cases = modulus_switch_cases,
                                                 .make = make_case<ModulusSwitchNoise>};
constexpr harness::Operation kPbsNoise{.name = "pbs",
                                       .uses = harness::Uses::kBootstrap,
                                       .cases = pbs_cases,
                                       .make = make_case<BootstrapNoise>};

void add_failure_probability(std::span<harness::CaseResult> results, const Parameters& set) {
  checks::study_failures(results, set);
}

}  // namespace fhegpu::ops
