#include "app/checks/stage_checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/checks/likely_cause.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::checks {
namespace {

/// Compares the job's whole output with `expected`, word for word. The caller concludes the result.
harness::Comparison compared(const std::string& stage, const LweList& expected,
                             const backends::Job& job) {
  harness::Comparison comparison(stage, {{"ciphertext"}, {"word", expected.width()}}, 0,
                                 job.word_bits());
  comparison.add(0, expected.values(), job.read_all());
  return comparison;
}

/// Returns the advice to declare the rule that gives the task's degrees, `got`. Rules may differ
/// only in the body's degree, where a few ciphertexts can fit by chance, so the rule must also fit
/// a further batch.
std::string other_switch_rule(const backends::Task& task, std::span<const Degree> got,
                              harness::Inspection& inspection) {
  const auto& failed = task.as<backends::ModulusSwitchTask>();
  const LweList more =
      probe_inputs().uniform_ciphertexts(failed.keys->parameters(), KeyChoice::kSmall, kProbeBatch);
  const backends::Task probe = backends::ModulusSwitchTask{failed.keys, more};
  const auto job = inspection.run_stage(kProbeStage, probe);
  if (!job) return {};
  return matching_alternative(
      *failed.keys, Convention::kModulusSwitch, [&](const SharedKeys& other) {
        const auto gives = [&](const LweList& inputs, std::span<const Degree> degrees) {
          return std::ranges::equal(reference::switch_modulus(other->parameters(), inputs).values(),
                                    degrees);
        };
        return gives(failed.inputs, got) && gives(more, job->read_all<Degree>());
      });
}

}  // namespace

void check_keyswitch(const SharedKeys& keys, const LweList& inputs, const LweList& expected,
                     harness::Inspection& inspection) {
  const std::string stage = "keyswitch";
  const backends::Task task = backends::KeyswitchTask{keys, inputs, {}, {}};
  if (const auto job = inspection.run_stage(stage, task)) {
    compared(stage, expected, *job).conclude([&] {
      return other_convention(task.as<backends::KeyswitchTask>(), *job);
    });
  }
}

void check_drift_reduction(const backends::DriftTask& task, const LweList& expected,
                           harness::Inspection& inspection) {
  const std::string stage = "drift reduction";
  const backends::Task whole = task;
  if (const auto job = inspection.run_stage(stage, whole))
    compared(stage, expected, *job).conclude();
}

void check_modulus_switch(const BootstrapSample& sample, harness::Inspection& inspection) {
  const SharedKeys& keys = sample.task.keys;
  if (keys->parameters().companions.drift) {
    check_drift_reduction({keys, keys->companions().drift, sample.small}, sample.reduced,
                          inspection);
  }
  const std::string stage = "modulus switch";
  const backends::Task task = backends::ModulusSwitchTask{keys, sample.before_switch()};
  if (const auto job = inspection.run_stage(stage, task)) {
    harness::Comparison comparison(stage, {{"ciphertext"}, {"degree", sample.degrees.width()}});
    const std::vector<Degree> got = job->read_all<Degree>();
    comparison.add(0, sample.degrees.values(), got);
    comparison.conclude(
        [&] { return cause_or_nothing([&] { return other_switch_rule(task, got, inspection); }); });
  }
}

void Comparison128::add(size_t first, std::span<const Torus128> expected,
                        std::span<const Torus128> got) {
  const auto text = [](Torus128 word) { return fmt::format("0x{:032x}", word); };
  diff_.compared += expected.size();
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(to_turns(got[i] - expected[i]));
    if (error <= tolerance_) continue;
    ++diff_.differing;
    largest_error_ = std::max(largest_error_, error);
    if (diff_.first.size() < harness::Diff::kShown) {
      diff_.first.push_back({positions_.position(first + i), text(expected[i]), text(got[i])});
    }
  }
}

void Comparison128::conclude() {
  if (diff_.differing == 0) return;
  diff_.summary =
      fmt::format("{} of {} words differ, by up to 2^{:.1f} against a bound of {}", diff_.differing,
                  diff_.compared, std::log2(largest_error_),
                  tolerance_ == 0 ? "0" : fmt::format("2^{:.1f}", std::log2(tolerance_)));
  throw harness::WrongResult(std::move(diff_));
}

}  // namespace fhegpu::checks
