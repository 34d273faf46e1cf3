// `pbs --kind many-lut`: one blind rotation of a table that holds several functions, and a sample
// extraction for each function. The outputs are laid out as [function][item].
//
// Each function's outputs are checked by phase, as those of a plain bootstrap are and with the same
// tolerance (see app/checks/phase_check.hpp). This also catches an extraction from the wrong
// coefficient, or into the wrong row.

#include <set>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/harness/timing.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/diagnosis.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::ops {
namespace {

/// Returns the expected phases of one function's outputs. Extracting further along the table gives
/// what a plain bootstrap would have given for a larger body.
std::vector<checks::ExpectedPhase> phases_of(size_t function, checks::BootstrapSample sample) {
  const backends::BootstrapTask& task = sample.task;
  const Parameters& set = task.keys->parameters();
  for (size_t i = 0; i < sample.degrees.count(); ++i) {
    Degree& body = sample.degrees[i].back();
    body = static_cast<Degree>((body + function * set.function_stride(task.functions)) %
                               (2 * set.polynomial_size));
  }
  std::vector<checks::ExpectedPhase> phases = sample.phases();
  for (checks::ExpectedPhase& output : phases) output.ciphertext += function * task.count();
  return phases;
}

class ManyLutCase : public harness::CaseOf<backends::BootstrapTask> {
 public:
  ManyLutCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed) : inputs_(seed, id) {
    backends::BootstrapTask& task = specific_task();
    task.keys = keys;
    // Three functions do not fill the table, so their stride is not its size over their number.
    task.functions = id.batch % 2 == 1 && keys->parameters().plaintext_modulus() >= 8 ? 3 : 2;
    task.inputs = inputs_.ciphertexts(*keys, KeyChoice::kSmall, id.batch);
    task.tables = inputs_.tables(*keys);
    task.input_indices = inputs_.permutation(id.batch);
    task.table_indices = inputs_.random_indices(id.batch, task.tables.count());
  }

  ManyLutCase(backends::BootstrapTask task, const harness::CaseId& id, Seed seed)
      : inputs_(seed, id) {
    specific_task() = std::move(task);
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const override {
    return {.unit = "bootstraps",
            .items = static_cast<double>(specific_task().count()),
            .demands = harness::bootstrap_demands(specific_task().keys->parameters(),
                                                  specific_task().count(), job.product())};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const backends::BootstrapTask& task = specific_task();
    const checks::BootstrapSample& sample =
        sample_.emplace(task, inputs_.sample(task.count(), inspection.budget(checks::kMostPhases)));
    checks::note_sample(inspection, sample.items.size(), task.count(), "ciphertexts");
    inspection.note(fmt::format("{} functions", task.functions));
    for (function_ = 0; function_ < task.functions; ++function_) {
      if (!checks::check_bootstrapped(job, *task.keys, KeyChoice::kLarge,
                                      phases_of(function_, sample), inspection)) {
        throw Unsupported(checks::kTooNoisyToCheck);
      }
    }
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(checks::items_of(specific_task()), task(), job, inspection);
  }

  void find_first_wrong_stage(const backends::Job& job, harness::Inspection& inspection) override {
    if (function_ > 0) {
      throw harness::WrongResult(
          {fmt::format("extraction of function {}", function_),
           fmt::format("its outputs are wrong, though those of function 0 are right; it starts at "
                       "coefficient {}",
                       function_ * specific_task().keys->parameters().function_stride(
                                       specific_task().functions))});
    }
    if (sample_) ops::find_first_wrong_stage(*sample_, job, inputs_, inspection);
  }

 protected:
  checks::Inputs inputs_;

 private:
  std::optional<checks::BootstrapSample> sample_;
  size_t function_ = 0;  ///< The function that was checked last.
};

/// The case of `noise`. It studies the last function's outputs, since the first function's are
/// those of a plain bootstrap.
class ManyLutNoise final : public ManyLutCase {
 public:
  ManyLutNoise(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : ManyLutCase(id, keys, seed) {
    specific_task().inputs = inputs_.noise_samples(*keys, KeyChoice::kSmall, id.batch);
    specific_task().tables = inputs_.random_tables(*keys, specific_task().tables.count());
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const backends::BootstrapTask& task = specific_task();
    const checks::BootstrapSample all(task, inputs_.sample(task.count(), task.count()));
    const checks::BootstrapErrors errors(*task.keys, {job.product()},
                                         phases_of(task.functions - 1, all),
                                         checks::read_phases(job, task.keys->secrets().large));
    checks::check_noise(errors.to_study(), inspection);
  }
};

std::vector<harness::CaseId> noise_cases(const harness::Selection& selection,
                                         const Parameters* set) {
  if (set->plaintext_modulus() < 4) return {};
  return batch_cases({std::string(kManyLut)}, selection, *set,
                     {.noise_on_gpu = {16000}, .noise_on_host = {250}});
}

}  // namespace

std::unique_ptr<harness::Case> make_many_lut_case(const harness::CaseId& id, const SharedKeys& keys,
                                                  Seed seed) {
  return make_case<ManyLutCase>(id, keys, seed);
}

std::vector<harness::FurtherCall> many_lut_calls(const harness::CaseId& id, const SharedKeys& keys,
                                                 Seed seed, bool on_gpu) {
  std::vector<harness::FurtherCall> calls =
      checks::edited_tasks<backends::BootstrapTask, ManyLutCase>(id, keys, seed, on_gpu);
  // The plugin interface promises a many-LUT that its index arrays are permutations.
  std::erase_if(calls, [](const harness::FurtherCall& call) { return call.has_general_indices; });

  // Five functions leave a part of the table unused, and the most that it can hold fill it.
  const size_t most = keys->parameters().plaintext_modulus() / 2;
  for (const size_t functions : std::set{std::min<size_t>(5, most), most}) {
    const auto with_more_functions = [=](const backends::Task& previous,
                                         const backends::Job& /*job*/) {
      backends::BootstrapTask task = previous.as<backends::BootstrapTask>();
      task.functions = functions;
      return std::make_unique<ManyLutCase>(std::move(task), id, seed);
    };
    // The last call replaces the keys, and stays the last.
    calls.insert(calls.end() - 1, {fmt::format("{} functions", functions), with_more_functions});
  }
  return calls;
}

constexpr harness::Operation kManyLutNoise{.name = kManyLut,
                                           .uses = harness::Uses::kBootstrap,
                                           .cases = noise_cases,
                                           .make = make_case<ManyLutNoise>,
                                           .measured_by_default = false};

}  // namespace fhegpu::ops
