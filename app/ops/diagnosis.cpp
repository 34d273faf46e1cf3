#include "app/ops/diagnosis.hpp"

#include <set>

#include <fmt/ranges.h>

#include "app/checks/bounds.hpp"
#include "app/checks/likely_cause.hpp"
#include "app/checks/stage_checks.hpp"
#include "app/checks/step_check.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

/// This many ciphertexts, or words of one, are enough to show a wrong stage.
constexpr size_t kFewItems = 16;

/// One search for the first wrong stage. A black box has no stages that the reference can repeat.
class Diagnosis {
 public:
  Diagnosis(const checks::BootstrapSample& sample, const backends::Job& job, checks::Inputs& inputs,
            harness::Inspection& inspection)
      : sample_(sample),
        task_(sample.task),
        set_(task_.keys->parameters()),
        job_(job),
        inputs_(inputs),
        inspection_(inspection) {}

  void run() {
    if (task_.keys->backend().black_box) return;
    if (task_.keyswitches_first()) {
      checks::check_keyswitch(task_.keys,
                              task_.inputs.select(task_.input_indices.at(sample_.items)),
                              sample_.small, inspection_);
    }
    checks::check_modulus_switch(sample_, inspection_);
    if (set_.multi_bit()) check_keybundle();
    check_every_step(task_.keys, task_.inputs.count(), job_.product(), inputs_, inspection_);
    check_rotation_and_extraction();
    if (task_.keyswitches_last()) {
      // A keyswitch is exact on any words, so the bodies are random. The noise of true encryptions
      // would come from a stretch of the stream that the dump of another stage may show.
      LweList large = inputs_.ciphertexts(*task_.keys, KeyChoice::kLarge, kFewItems);
      for (size_t c = 0; c < large.count(); ++c) {
        large[c].back() = inputs_.word() & checks::modulus_mask(set_, KeyChoice::kLarge);
      }
      checks::check_keyswitch(task_.keys, large, reference::keyswitch(*task_.keys, large),
                              inspection_);
    }
    if (const std::string ignored = checks::ignored_indices(task_, job_); !ignored.empty()) {
      throw harness::WrongResult({"index arrays", ignored});
    }
  }

 private:
  void check_keybundle() {
    const std::unique_ptr<harness::Case> bundles =
        kKeybundle.make({.op = "keybundle", .params = set_.name}, task_.keys, inputs_.word());
    if (const auto job = inspection_.run_stage("keybundle", bundles->task())) {
      bundles->check(*job, inspection_);
    }
  }

  /// Runs the whole blind rotation alone and checks its phases, which catches a fault between steps
  /// that are each right. It then compares the bootstrap's outputs with the reference's sample
  /// extraction from the backend's own GLWEs.
  void check_rotation_and_extraction() {
    const std::string stage = "blind rotation";
    const std::vector<size_t> tables = task_.table_indices.at(sample_.items);
    const backends::Task task = backends::RotationTask{
        task_.keys, sample_.before_switch(), task_.tables, {{tables.begin(), tables.end()}}};
    const auto job = inspection_.run_stage(stage, task);
    if (!job) return;

    const std::vector<checks::ExpectedPhase> expected = sample_.phases();
    const size_t width = set_.large_dimension() + 1;
    harness::Comparison rotation(stage, {{"ciphertext"}},
                                 tolerance(KeyChoice::kLarge, expected.size()));
    harness::Comparison extraction("extraction", {{"ciphertext"}, {"word", width}});
    for (size_t i = 0; i < expected.size(); ++i) {
      const GlweList glwe(job->read(i * set_.glwe_words(), set_.glwe_words()), set_.glwe_words());
      const LweList lwe = reference::extract(set_, glwe);
      const Word phase = reference::phase(lwe[0], task_.keys->secrets().large);
      rotation.add(i, {&expected[i].phase, 1}, {&phase, 1});
      if (task_.keyswitches_last()) continue;
      const size_t first = expected[i].ciphertext * width;
      const std::vector<Word> output = job_.read(first, width);
      if (is_drawn_from(output, glwe[0])) extraction.add(first, lwe[0], output);
    }
    rotation.conclude();
    extraction.conclude();
  }

  /// Returns whether most of the first words of `lwe` are words of `glwe`, up to their signs. A
  /// bootstrap need not round as the rotation alone does, and then its output shares no words with
  /// the GLWE. Only if it does share them can a difference be blamed on the extraction.
  static bool is_drawn_from(std::span<const Word> lwe, std::span<const Word> glwe) {
    const std::set<Word> words(glwe.begin(), glwe.end());
    const auto sampled = lwe.first(kFewItems);
    return 2 * std::ranges::count_if(
                   sampled,
                   [&](Word word) { return words.contains(word) || words.contains(-word); }) >
           std::ssize(sampled);
  }

  [[nodiscard]] Word tolerance(KeyChoice key, size_t count) const {
    return checks::tolerance_for(checks::output_noise(*task_.keys, key, job_.product()).limit,
                                 count);
  }

  const checks::BootstrapSample& sample_;
  const backends::BootstrapTask& task_;
  const Parameters& set_;
  const backends::Job& job_;
  checks::Inputs& inputs_;
  harness::Inspection& inspection_;
};

}  // namespace

void check_every_step(const SharedKeys& keys, size_t batch, noise::Product product,
                      checks::Inputs& inputs, harness::Inspection& inspection) {
  const Parameters& set = keys->parameters();
  const size_t step_bytes = set.bootstrap_key_bytes() / set.steps();
  const size_t affordable = std::max<size_t>(2, checks::kReferenceKeyBytes / step_bytes);
  for (const size_t step : inputs.sample(set.steps(), affordable)) {
    if (!checks::check_step({keys, step, batch, product, 3}, inputs, inspection)) return;
  }
}

void find_first_wrong_stage(const checks::BootstrapSample& sample, const backends::Job& job,
                            checks::Inputs& inputs, harness::Inspection& inspection) {
  Diagnosis(sample, job, inputs, inspection).run();
}

}  // namespace fhegpu::ops
