// The cases of `fhegpu noise`: what each stage adds to a phase, on uniformly random ciphertexts.

#include <algorithm>

#include "app/model/error.hpp"
#include "app/ops/defaults.hpp"
#include "app/ops/inputs.hpp"
#include "app/ops/noise_check.hpp"
#include "app/ops/operations.hpp"
#include "app/ops/phase_check.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {
namespace {

/// A stage's case. It is never timed, so its work is only nominal.
template <class StageTask>
class NoiseCase : public CaseOf<StageTask> {
 public:
  NoiseCase(const CaseId& id, const SharedKeys& keys, Seed seed, KeyChoice input_key)
      : keys_(*keys), set_(keys->parameters()), inputs_(seed, id) {
    this->spec().keys = keys;
    this->spec().inputs = inputs_.uniform_ciphertexts(set_, input_key, id.batch);
  }

  [[nodiscard]] Work work() const final { return {"samples", static_cast<double>(count())}; }

  void check(const Job& job, Inspection& inspection) final {
    // Wider errors wrap around the torus, and their variance cannot be read.
    constexpr double kWidestDeviation = 1.0 / 12;
    const NoiseModel expected = model(job);
    if (std::sqrt(expected.limit) > kWidestDeviation) {
      throw Unsupported("the set is too noisy to measure");
    }
    const std::vector<Word> words = errors(job);
    std::vector<double> turns(words.size());
    std::ranges::transform(words, turns.begin(), to_turns);
    check_noise(turns, expected, inspection);
  }

 protected:
  [[nodiscard]] virtual NoiseModel model(const Job& job) const = 0;
  [[nodiscard]] virtual std::vector<Word> errors(const Job& job) const = 0;

  [[nodiscard]] size_t count() const { return this->spec().inputs.count(); }

  const KeySource& keys_;
  const Parameters& set_;
  Inputs inputs_;
};

/// For an exact stage, whose variance under the keys at hand is known.
NoiseModel around(double variance, double mean = 0) {
  return {.mean = mean,
          .predicted = variance,
          .floor = variance / kFormulaSlack,
          .limit = variance * kFormulaSlack};
}

class KeyswitchNoise final : public NoiseCase<KeyswitchTask> {
 public:
  KeyswitchNoise(const CaseId& id, const SharedKeys& keys, Seed seed)
      : NoiseCase(id, keys, seed, KeyChoice::kBig) {}

 private:
  [[nodiscard]] NoiseModel model(const Job& /*job*/) const override {
    return around(keyswitch_variance(keys_));
  }

  [[nodiscard]] std::vector<Word> errors(const Job& job) const override {
    std::vector<Word> errors = read_phases(job, keys_.secrets().small);
    for (size_t c = 0; c < count(); ++c) {
      errors[c] -= reference::phase(spec().inputs[c], keys_.secrets().large);
    }
    return errors;
  }
};

class ModulusSwitchNoise final : public NoiseCase<ModulusSwitchTask> {
 public:
  ModulusSwitchNoise(const CaseId& id, const SharedKeys& keys, Seed seed)
      : NoiseCase(id, keys, seed, KeyChoice::kSmall) {}

 private:
  [[nodiscard]] NoiseModel model(const Job& /*job*/) const override {
    const Moments moments = modulus_switch_moments(set_, keys_.secrets());
    return around(moments.variance, moments.mean);
  }

  [[nodiscard]] std::vector<Word> errors(const Job& job) const override {
    const DegreeList degrees(job.read_all<Degree>(), set_.ggsw_count() + 1);
    std::vector<Word> errors(count());
    for (size_t c = 0; c < count(); ++c) {
      // A table is rotated by minus the switched phase.
      const Word rotation = reference::total_rotation(set_, degrees[c], keys_.secrets().small);
      errors[c] = (-rotation << (kWordBits - set_.degree_bits())) -
                  reference::phase(spec().inputs[c], keys_.secrets().small);
    }
    return errors;
  }
};

class BootstrapNoise final : public NoiseCase<BootstrapTask> {
 public:
  BootstrapNoise(const CaseId& id, const SharedKeys& keys, Seed seed)
      : NoiseCase(id, keys, seed, KeyChoice::kSmall) {
    spec().tables = inputs_.tables(set_);
    spec().table_indices = inputs_.picks(id.batch, spec().tables.count());
  }

 private:
  [[nodiscard]] NoiseModel model(const Job& job) const override {
    const KeyWeights weights = KeyWeights::of(keys_.secrets());
    // A lookup table has no mask, so its first step adds next to nothing.
    const auto steps = static_cast<double>(set_.steps());
    const double full_steps = 1 - 1 / std::max(1.0, set_.multi_bit() ? steps : weights.small);
    return {.predicted = bootstrap_variance(set_, weights, job.product()),
            .floor = bootstrap_variance(set_, weights, Product::kExact) *
                     balanced_digit_share(set_.pbs) * full_steps / kFormulaSlack,
            .limit = bootstrap_variance_limit(set_, weights, job.product())};
  }

  [[nodiscard]] std::vector<Word> errors(const Job& job) const override {
    const BootstrapTask& task = spec();
    const DegreeList degrees = reference::switch_modulus(set_, task.inputs);
    std::vector<Word> errors = read_phases(job, keys_.secrets().large);
#pragma omp parallel for
    for (size_t c = 0; c < errors.size(); ++c) {
      errors[c] -=
          reference::noiseless_phase(keys_, degrees[c], task.tables[task.table_indices[c]]);
    }
    return errors;
  }
};

/// 16,000 samples, or as many as a few seconds allow.
std::vector<CaseId> sampled(const char* op, const Selection& selection, const Parameters& set,
                            size_t on_host) {
  constexpr size_t kSamples = 16000;
  constexpr size_t kCheapWords = 8192;
  const size_t cost = std::max<size_t>(1, set.ggsw_rows() * set.polynomial_size / kCheapWords);
  std::vector<CaseId> cases;
  for (const size_t batch :
       chosen_or(selection.batches,
                 {std::max<size_t>(2, (selection.on_gpu ? kSamples : on_host) / cost)})) {
    cases.push_back({.op = op, .params = set.name, .batch = batch});
  }
  return cases;
}

std::vector<CaseId> keyswitch_cases(const Selection& selection, const Parameters* set) {
  return sampled("keyswitch", selection, *set, 1000);
}
std::vector<CaseId> modulus_switch_cases(const Selection& selection, const Parameters* set) {
  return sampled("modulus-switch", selection, *set, 16000);
}
std::vector<CaseId> pbs_cases(const Selection& selection, const Parameters* set) {
  return sampled("pbs", selection, *set, 250);
}

}  // namespace

constexpr Operation kKeyswitchNoise{
    "keyswitch", Uses::kKeys, {}, keyswitch_cases, make_case<KeyswitchNoise>};
constexpr Operation kModulusSwitchNoise{
    "modulus-switch", Uses::kKeys, {}, modulus_switch_cases, make_case<ModulusSwitchNoise>};
constexpr Operation kPbsNoise{"pbs", Uses::kBootstrap, {}, pbs_cases, make_case<BootstrapNoise>};

void add_failure_probability(std::span<CaseResult> results, const Parameters& set) {
  std::optional<NoiseResult>& last = results.back().noise;
  if (results.back().id.op != kPbsNoise.name || !last || !last->study) return;
  StageVariances variances = StageVariances::predicted(set);
  variances.bootstrap = last->variance;
  for (const CaseResult& result : results) {
    if (result.id.params != set.name || !result.noise) continue;
    if (result.id.op == kKeyswitchNoise.name) variances.keyswitch = result.noise->variance;
    if (result.id.op == kModulusSwitchNoise.name) variances.modulus_switch = result.noise->variance;
  }
  last->study->log2_p_fail = log2_failure_probability(set, variances);
}

}  // namespace fhegpu::ops
