// `keybundle`: the first half of a multi-bit bootstrap's step, by itself. A group of g key bits has
// 2^g GGSWs, and its keybundle is their sum, each rotated by a degree that the ciphertext decides.
//
// The bundles are compared word for word, which catches a wrong degree, term or negacyclic sign and
// cannot raise a false alarm. A backend may also form them in the Fourier domain. Those are
// transformed back and compared within a bound that is set at the false-alarm rate, which catches a
// loss of precision too.

#include "app/ops/keybundle.hpp"

#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/backends/reference_backend.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/further_calls.hpp"
#include "app/checks/inputs.hpp"
#include "app/model/host.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/keybundle.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {
namespace {

/// A case bundles only as many steps as fit in this many bytes, since the bundles of one ciphertext
/// can reach 5 GB.
constexpr size_t kOutputBytes = size_t{512} << 20;
constexpr size_t kComparedCiphertexts = 32;

/// Returns the reference's keybundles of all of a batch's inputs, as [input][step].
GlweList exact_bundles(const backends::Batch& batch, const LweList& inputs) {
  const Parameters& set = batch.set();
  const DegreeList degrees = reference::switch_modulus(set, inputs);
  GlweList bundles(batch.count, batch.outputs.width);
  for (size_t step = 0; step < batch.steps(); ++step) {
    const std::vector<Ggsw> terms = reference::step_ggsws(*batch.keys, step, 1);
    for (size_t c = 0; c < batch.count; ++c) {
      const Ggsw bundle = reference::keybundle(set, terms, degrees[c].subspan(step * terms.size()));
      std::ranges::copy(bundle.values(), &bundles[c][step * set.ggsw_words()]);
    }
  }
  return bundles;
}

class KeybundleCase final : public harness::CaseOf<KeybundleTask> {
 public:
  KeybundleCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : set_(keys->parameters()), inputs_(seed, id) {
    const size_t steps =
        std::clamp<size_t>(kOutputBytes / (id.batch * ggsw_bytes()), 1, set_.steps());
    const LweList whole = inputs_.ciphertexts(*keys, KeyChoice::kSmall, id.batch);
    specific_task() = {keys, LweList(id.batch, steps * set_.grouping_factor + 1)};
    for (size_t c = 0; c < id.batch; ++c) {
      std::copy_n(whole[c].begin(), specific_task().inputs.width(),
                  specific_task().inputs[c].begin());
    }
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const override {
    const size_t bundles = specific_task().inputs.count() * specific_task().steps();
    const size_t terms = specific_task().steps() * set_.ggsws_per_step();
    return {"bundles", static_cast<double>(bundles),
            static_cast<double>((terms + bundles) * ggsw_bytes())};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const KeybundleTask& task = specific_task();
    const size_t step_bytes = set_.ggsws_per_step() * ggsw_bytes();
    const auto steps =
        inputs_.sample(task.steps(), inspection.budget(checks::kReferenceKeyBytes / step_bytes));
    const auto items = inputs_.sample(task.inputs.count(), kComparedCiphertexts);
    if (task.steps() < set_.steps()) {
      inspection.note(
          fmt::format("bundles only the first {} of {} steps", task.steps(), set_.steps()));
    }
    checks::note_sample(inspection, steps.size(), task.steps(), "steps");
    checks::note_sample(inspection, items.size(), task.inputs.count(), "ciphertexts");

    // A wrong output must be reported even if the backend fails at the second stage.
    const std::string fourier_stage = "Fourier-domain keybundle";
    const backends::Task through_fourier = KeybundleTask{task.keys, task.inputs, true};
    std::unique_ptr<backends::Job> fourier_job;
    std::exception_ptr fourier_failure;
    try {
      if (!inspection.is_brief())
        fourier_job = inspection.run_stage(fourier_stage, through_fourier);
    } catch (const BackendError&) {
      fourier_failure = std::current_exception();
    }

    const size_t words = set_.ggsw_words();
    const std::vector<harness::Axis> axes{{"ciphertext"},
                                          {"step", task.steps()},
                                          {"row", set_.ggsw_rows()},
                                          {"polynomial", set_.glwe_size()},
                                          {"coefficient", set_.polynomial_size}};
    harness::Comparison exact("keybundle", axes);
    harness::Comparison fourier(
        fourier_stage, axes,
        checks::fourier_keybundle_tolerance(set_, steps.size() * items.size() * words));
    fourier.holds(harness::Values::kWords);
    const DegreeList degrees = reference::switch_modulus(set_, task.inputs.select(items));
    for (const size_t step : steps) {
      const std::vector<Ggsw> expected = bundles_of(step, degrees);
      for (size_t i = 0; i < items.size(); ++i) {
        const size_t first = (items[i] * task.steps() + step) * words;
        exact.add(first, expected[i].values(), job.read(first, words));
        if (fourier_job) fourier.add(first, expected[i].values(), fourier_job->read(first, words));
      }
    }
    exact.conclude();
    if (fourier_failure) std::rethrow_exception(fourier_failure);
    fourier.conclude();
    inspection.add_checked_bits(kWordBits);
  }

 private:
  [[nodiscard]] size_t ggsw_bytes() const { return set_.ggsw_words() * sizeof(Word); }

  /// Returns the reference's keybundle of one step for each ciphertext's degrees.
  [[nodiscard]] std::vector<Ggsw> bundles_of(size_t step, const DegreeList& degrees) const {
    const std::vector<Ggsw> terms = reference::step_ggsws(*specific_task().keys, step, 1);
    std::vector<Ggsw> bundles(degrees.count());
    parallel_for(bundles.size(), [&](size_t i) {
      bundles[i] = reference::keybundle(set_, terms, degrees[i].subspan(step * terms.size()));
    });
    return bundles;
  }

  const Parameters& set_;
  checks::Inputs inputs_;
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  if (!set->multi_bit() || set->torus_bits != kWordBits) return {};
  return batch_cases(
      {"keybundle"}, selection, *set,
      {.verify_on_gpu = {3}, .bench_on_gpu = {1, 32}, .verify_on_host = {3}, .bench_on_host = {1}});
}

}  // namespace

void KeybundleTask::add_stages(const backends::JobBuilder& job) const {
  const Parameters& set = keys->parameters();
  backends::require_64_bit_torus(set, "keybundles");
  const backends::Batch batch{
      keys, inputs.count(), backends::supplied(backends::kInputArray, keys, inputs),
      backends::written(backends::kOutputArray, set, inputs.count(), steps() * set.ggsw_words())};
  const auto on_library = [&](const backends::LibraryCall& library) {
    if (through_fourier) return library.fourier_keybundles(batch);
    Parameters shortened = set;
    shortened.lwe_dimension = batch.inputs.width - 1;
    const backends::SharedKey key = library.backend.keybundle_key(keys, shortened);
    library.backend.make_room(
        library.bytes_to_allocate(batch.count * batch.outputs.width * sizeof(Word)),
        "the keybundles");
    return library.launch_with<KeybundlePlan>(key, batch, shortened);
  };
  const auto on_plugin = [&](const backends::PluginCall& plugin) {
    if (through_fourier) throw Unsupported("a plugin's Fourier domain is its own");
    const auto call = plugin.operation(plugin.functions.keybundle, "keybundle", keys,
                                       backends::plugin::KeyToLoad::for_bootstrap(keys));
    return backends::Launch{{}, call(plugin.request_for(batch))};
  };
  const auto on_reference = [&](backends::JobArrays& arrays) {
    if (through_fourier) throw Unsupported("the reference has no Fourier domain");
    return backends::mapping(batch, arrays,
                             [batch](const LweList& lwes) { return exact_bundles(batch, lwes); });
  };
  job.add({on_library, on_plugin, on_reference});
}

constexpr harness::Operation kKeybundle{
    .name = "keybundle",
    .uses = harness::Uses::kKeys,
    .cases = cases,
    .make = make_case<KeybundleCase>,
    .further_calls = checks::redrawn_cases<make_case<KeybundleCase>>,
    .needs = "keybundle needs a multi-bit set on the 64-bit torus"};

}  // namespace fhegpu::ops
