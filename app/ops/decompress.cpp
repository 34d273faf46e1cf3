// `decompress`: each value of a packed list is extracted, and bootstrapped back to the large key.
//
// The reference unpacks the list exactly, and what remains is checked as a bootstrap is, by the
// outputs' phases and by one step (see pbs.cpp). A value that a kernel reads from the wrong bits
// gives another rotation, and so a wrong phase.

#include <numeric>

#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/backends/reference_backend.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/checks/stage_checks.hpp"
#include "app/checks/step_check.hpp"
#include "app/harness/timing.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/diagnosis.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/packing.hpp"

namespace fhegpu::ops {
namespace {

/// Decompresses the first `count` values of a packed list. The output has an LWE under the large
/// key for each value.
struct DecompressionTask {
  SharedKeys keys;
  LweList inputs;  ///< One row, which is the packed list.
  size_t count = 0;
  backends::IndexArray output_indices;

  void add_stages(const backends::JobBuilder& job) const {
    const Parameters& set = keys->parameters();
    const backends::Batch batch{keys, count,
                                backends::supplied(backends::kInputArray, keys, inputs),
                                backends::written(backends::kOutputArray, set, count,
                                                  set.large_dimension() + 1, output_indices)};
    // A decompression key is the bootstrap key of its own set, which single stages can use too.
    const SharedKeys& own_keys = keys->companions().decompression;
    const auto on_library = [&](const backends::LibraryCall& library) {
      return library.launch_with<DecompressionPlan>(
          library.backend.bootstrap_key(own_keys, library.variant), batch, set, library.options());
    };
    const auto on_plugin = [&](const backends::PluginCall& plugin) {
      auto key = backends::plugin::KeyToLoad::for_bootstrap(own_keys);
      key.parameters.packing = backends::interface_struct(set.companions.packing);
      const auto call = plugin.operation(plugin.functions.decompress, "decompress", own_keys, key);
      fhegpu_batch request = plugin.request_for(batch);
      request.steps = own_keys->parameters().steps();
      return backends::Launch{plugin.variant, call(request)};
    };
    const auto on_reference = [&](backends::JobArrays& arrays) {
      return [batch, own_keys, list = backends::HostRows(batch.inputs, arrays),
              outputs = backends::HostRows(batch.outputs, arrays)] {
        const GlweList table(reference::decompression_table(batch.set()), batch.set().glwe_words());
        const LweList lwes = reference::unpack<Word>(batch.set().companions.packing,
                                                     list.gather<LweList>(1).values(), batch.count);
        outputs.scatter(
            reference::bootstrap(*own_keys, lwes, table.select(std::vector<size_t>(batch.count))));
      };
    };
    job.add({on_library, on_plugin, on_reference});
  }
};

// The next three functions tell checks::edited_tasks() how to edit a packed list.

size_t input_count(const DecompressionTask& task) { return task.count; }

void draw_inputs(DecompressionTask& task, size_t values, checks::Inputs& inputs) {
  task.inputs = inputs.packed_list(task.keys->parameters().companions.packing, values);
  task.count = values;
}

/// Clears the mask of every `spacing`-th GLWE, as packing nothing but trivial ciphertexts does.
void make_trivial(DecompressionTask& task, size_t spacing, checks::Inputs& /*inputs*/) {
  const Packing& packing = task.keys->parameters().companions.packing;
  const size_t mask_bits = packing.mask_words() * packing.storage_bits;
  for (size_t first = 0; first < task.count; first += spacing * packing.lwes_per_glwe) {
    const std::span<Word> glwe = task.inputs[0].subspan(packing.list_words(first));
    std::ranges::fill(glwe.first(mask_bits / kWordBits), 0);
    glwe[mask_bits / kWordBits] &= ~Word{0} << mask_bits % kWordBits;
  }
}

/// Returns the bootstrap that a decompression amounts to, once the reference has unpacked its list.
backends::BootstrapTask bootstrap_of(const DecompressionTask& task) {
  const Parameters& set = task.keys->parameters();
  return {
      .keys = task.keys->companions().decompression,
      .inputs = reference::unpack<Word>(set.companions.packing, task.inputs.values(), task.count),
      .tables = {reference::decompression_table(set), set.glwe_words()},
      .input_indices = {},
      .table_indices = {std::vector<std::uint32_t>(task.count)},
      .output_indices = task.output_indices};
}

/// Returns a decompression's items, for checks::check_reproducibility(). A value cannot leave its
/// GLWE, so an excerpt is the values from the start of the first wanted one's GLWE on.
checks::Items items_of(const DecompressionTask& task) {
  const auto excerpt = [&task](std::vector<size_t> items) {
    const Packing& packing = task.keys->parameters().companions.packing;
    const size_t first = items[0] - items[0] % packing.lwes_per_glwe;
    items.resize(std::min(items.size(), task.count - first));
    std::iota(items.begin(), items.end(), first);
    const auto stored =
        task.inputs[0].subspan(packing.list_words(first), packing.list_words(items.size()));
    std::vector<Word> list(stored.begin(), stored.end());
    // A list has zeros after its last value.
    const size_t last_values = (items.size() - 1) % packing.lwes_per_glwe + 1;
    const size_t bits = (packing.mask_words() + last_values) * packing.storage_bits % kWordBits;
    if (bits > 0) list.back() &= (Word{1} << bits) - 1;
    return checks::Excerpt{DecompressionTask{task.keys, {list, list.size()}, items.size(), {}},
                           items};
  };
  const auto output = [](const backends::Task& any, const backends::Job& job, size_t item) {
    const auto& own = any.as<DecompressionTask>();
    return checks::output_row(job, own.count, own.output_indices[item]);
  };
  return {task.keys->companions().decompression->parameters(), task.count, excerpt, output};
}

class DecompressionCase : public harness::CaseOf<DecompressionTask> {
 public:
  DecompressionCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : inputs_(seed, id) {
    specific_task() = {keys, inputs_.packed_list(keys->parameters().companions.packing, id.batch),
                       id.batch, inputs_.permutation(id.batch)};
    bootstrap_ = bootstrap_of(specific_task());
  }

  DecompressionCase(DecompressionTask task, const harness::CaseId& id, Seed seed)
      : inputs_(seed, id), bootstrap_(bootstrap_of(task)) {
    specific_task() = std::move(task);
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const final {
    return {.unit = "ciphertexts",
            .items = static_cast<double>(specific_task().count),
            .demands = harness::bootstrap_demands(bootstrap_.keys->parameters(),
                                                  specific_task().count, job.product())};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const checks::BootstrapSample& sample = sample_.emplace(
        bootstrap_, inputs_.sample(specific_task().count, inspection.budget(checks::kMostPhases)));
    checks::note_sample(inspection, sample.items.size(), specific_task().count, "ciphertexts");
    if (!check_outputs(sample, job, inspection)) throw Unsupported(checks::kTooNoisyToCheck);
    if (inspection.is_brief()) return;
    checks::check_step({.keys = bootstrap_.keys,
                        .step = inputs_.below(bootstrap_.keys->parameters().steps()),
                        .batch = specific_task().count,
                        .product = job.product(),
                        .compared = 3},
                       inputs_, inspection);
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(items_of(specific_task()), task(), job, inspection);
  }

  /// Tries the stages of the bootstrap. If the backend gets the whole bootstrap right when it is
  /// given the unpacked values, the fault must be in its unpacking.
  void find_first_wrong_stage(const backends::Job& job, harness::Inspection& inspection) final {
    if (!sample_) return;
    ops::find_first_wrong_stage(*sample_, job, inputs_, inspection);
    const backends::Task bootstrap = bootstrap_;
    const std::unique_ptr<backends::Job> alone = inspection.run_stage("bootstrap", bootstrap);
    if (alone && check_outputs(*sample_, *alone, inspection)) {
      throw harness::WrongResult(
          {"unpacking",
           "the outputs are wrong, though a bootstrap of the unpacked values with "
           "their table is right"});
    }
  }

 protected:
  /// Returns the largest value of the decompression's table, in turns. The values reach to the
  /// message modulus on either side of zero, and message_modulus * delta is 1 / (2 carry_modulus).
  [[nodiscard]] double largest_table_value() const {
    return 0.5 / static_cast<double>(specific_task().keys->parameters().carry_modulus);
  }

  checks::Inputs inputs_;
  backends::BootstrapTask bootstrap_;

 private:
  bool check_outputs(const checks::BootstrapSample& sample, const backends::Job& job,
                     harness::Inspection& inspection) const {
    return checks::check_bootstrapped(job, *bootstrap_.keys, KeyChoice::kLarge, sample.phases(),
                                      inspection, largest_table_value());
  }

  std::optional<checks::BootstrapSample> sample_;
};

/// The case of `noise`, which measures the phase errors of all outputs.
class DecompressionNoise final : public DecompressionCase {
 public:
  using DecompressionCase::DecompressionCase;

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const KeyMaterial& keys = *bootstrap_.keys;
    const checks::BootstrapSample all(bootstrap_,
                                      inputs_.sample(specific_task().count, specific_task().count));
    const checks::BootstrapErrors errors(keys, {job.product(), largest_table_value()}, all.phases(),
                                         checks::read_phases(job, keys.secrets().large));
    checks::check_noise(errors.lookup_tables, inspection);
  }
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  const Companions& companions = set->companions;
  const size_t full = companions.packing.lwes_per_glwe;
  return companion_cases(kDecompress, static_cast<bool>(companions.packing),
                         companions.compression_error, selection, *set,
                         {.verify_on_gpu = {1, 34, 2 * full, 2 * full + 3},
                          .bench_on_gpu = {1, 32, 1024},
                          .verify_on_host = with_two_full_glwes({1, 19}, companions.packing),
                          .bench_on_host = {16},
                          .noise_on_gpu = {16000},
                          .noise_on_host = {250},
                          .survey_on_gpu = {full, full + 3},
                          .survey_on_host = {2}});
}

size_t key_bytes(const Parameters& set) { return decompression_set(set).bootstrap_key_bytes(); }

}  // namespace

constexpr harness::Operation kDecompress = companion_operation(
    "decompress", harness::Uses::kBootstrap, cases, key_bytes, kNeedsCompression,
    make_case<DecompressionCase>, checks::edited_tasks<DecompressionTask, DecompressionCase>);
constexpr harness::Operation kDecompressNoise =
    companion_operation("decompress", harness::Uses::kBootstrap, cases, key_bytes,
                        kNeedsCompression, make_case<DecompressionNoise>);

}  // namespace fhegpu::ops
