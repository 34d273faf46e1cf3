#include "app/checks/exact_stages.hpp"

#include <algorithm>

#include "app/checks/likely_cause.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {
namespace {

Comparison compared(const std::string& stage, const LweList& expected, const Job& job) {
  Comparison comparison(stage, {{"ciphertext"}, {"word", expected.width()}}, 0, job.word_bits());
  comparison.add(0, expected.values(), job.read_all());
  return comparison;
}

}  // namespace

void check_keyswitch(const SharedKeys& keys, const LweList& inputs, const LweList& expected,
                     Inspection& inspection) {
  const std::string stage = "keyswitch";
  const Task task = KeyswitchTask{keys, inputs, {}, {}};
  if (const auto job = inspection.run_stage(stage, task)) {
    compared(stage, expected, *job).conclude([&] {
      return other_convention(std::get<KeyswitchTask>(task), *job);
    });
  }
}

void check_drift_reduction(const DriftTask& task, const LweList& expected, Inspection& inspection) {
  const std::string stage = "drift reduction";
  const Task whole = task;
  if (const auto job = inspection.run_stage(stage, whole))
    compared(stage, expected, *job).conclude();
}

void check_modulus_switch(const BootstrapSample& sample, Inspection& inspection) {
  const SharedKeys& keys = sample.task.keys;
  if (keys->parameters().companions.drift) {
    check_drift_reduction({keys, keys->companions().drift, sample.small}, sample.reduced,
                          inspection);
  }
  const std::string stage = "modulus switch";
  const Task task = ModulusSwitchTask{keys, sample.before_switch()};
  if (const auto job = inspection.run_stage(stage, task)) {
    Comparison comparison(stage, {{"ciphertext"}, {"degree", sample.degrees.width()}});
    const std::vector<Degree> got = job->read_all<Degree>();
    comparison.add(0, sample.degrees.values(), got);
    comparison.conclude([&] {
      return matching_alternative(*keys, Convention::kModulusSwitch, [&](const SharedKeys& other) {
        const DegreeList degrees =
            reference::switch_modulus(other->parameters(), sample.before_switch());
        return std::ranges::equal(degrees.values(), got);
      });
    });
  }
}

}  // namespace fhegpu::ops
