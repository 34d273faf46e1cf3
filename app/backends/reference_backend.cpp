// The reference behind the backend interface, to write vectors with and to time.

#include "app/backends/host_job.hpp"
#include "app/backends/registry.hpp"
#include "app/model/error.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keybundle.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/rand.hpp"

namespace fhegpu {
namespace {

/// `compute` returns the output's rows, which go where `indices` says.
template <class Value = Word, class Compute>
std::unique_ptr<Job> job_of(size_t count, size_t width, Compute compute, IndexArray indices = {}) {
  return std::make_unique<HostJob>(
      count * width * sizeof(Value), std::string(kExactVariant),
      [compute, indices = std::move(indices)](std::span<std::byte> output) {
        const auto rows = compute();
        for (size_t row = 0; row < rows.count(); ++row) {
          std::ranges::copy(rows[row], &as_values<Value>(output)[indices[row] * rows.width()]);
        }
      });
}

std::unique_ptr<Job> job_for(const KeyswitchTask& task) {
  const size_t count = task.inputs.count();
  return job_of(
      count, lwe_words(task.keys->parameters(), KeyChoice::kSmall),
      [&task, count] {
        return reference::keyswitch(*task.keys, task.input_indices.gather(task.inputs, count));
      },
      task.output_indices);
}

std::unique_ptr<Job> job_for(const ModulusSwitchTask& task) {
  const Parameters& set = task.keys->parameters();
  return job_of<Degree>(task.inputs.count(), set.ggsw_count() + 1,
                        [&task, &set] { return reference::switch_modulus(set, task.inputs); });
}

std::unique_ptr<Job> job_for(const RotationTask& task) {
  const Parameters& set = task.keys->parameters();
  return job_of(task.inputs.count(), set.glwe_words(), [&task, &set] {
    return reference::blind_rotate(*task.keys, reference::switch_modulus(set, task.inputs),
                                   task.table_indices.gather(task.tables, task.inputs.count()),
                                   task.first_step);
  });
}

std::unique_ptr<Job> job_for(const BootstrapTask& task) {
  const size_t count = task.inputs.count();
  return job_of(
      count, task.output_words(),
      [&task, count] {
        LweList lwes = task.input_indices.gather(task.inputs, count);
        if (task.keyswitches_first()) lwes = reference::keyswitch(*task.keys, lwes);
        lwes =
            reference::bootstrap(*task.keys, lwes, task.table_indices.gather(task.tables, count));
        return task.keyswitches_last() ? reference::keyswitch(*task.keys, lwes) : lwes;
      },
      task.output_indices);
}

std::unique_ptr<Job> job_for(const KeybundleTask& task) {
  if (task.through_fourier) throw Unsupported("the reference has no Fourier domain");
  const Parameters& set = task.keys->parameters();
  const size_t count = task.inputs.count() * task.steps();
  return job_of(count, set.ggsw_words(), [&task, &set, count] {
    const DegreeList degrees = reference::switch_modulus(set, task.inputs);
    GlweList bundles(count, set.ggsw_words());
    for (size_t step = 0; step < task.steps(); ++step) {
      const std::vector<Ggsw> terms = reference::step_ggsws(*task.keys, step, 1);
      for (size_t c = 0; c < degrees.count(); ++c) {
        const Ggsw bundle =
            reference::keybundle(set, terms, degrees[c].subspan(step * terms.size()));
        std::ranges::copy(bundle.values(), bundles[c * task.steps() + step].begin());
      }
    }
    return bundles;
  });
}

std::unique_ptr<Job> job_for(const RandTask& task) {
  const Parameters& set = task.keys->parameters();
  return job_of(task.integers.count * task.integers.blocks, lwe_words(set, set.key_choice),
                [&task] { return reference::encrypted_rand(*task.keys, task.integers); });
}

std::unique_ptr<Job> job_for(const KeygenTask& task) {
  const auto compute = [&task](std::span<std::byte> output) {
    const KeySource& keys = *task.keys;
    const Parameters& set = keys.parameters();
    Word* const words = as_values<Word>(output).data();
    std::ranges::copy(keys.secrets().large, words);
    std::ranges::copy(keys.secrets().small, words + set.large_dimension());
    const size_t levels = set.keyswitch.levels;
#pragma omp parallel for
    for (size_t bit = 0; bit < set.large_dimension(); ++bit) {
      const LweList rows = keys.keyswitch_rows(bit * levels, levels);
      std::ranges::copy(rows.values(),
                        words + task.keyswitch_key_start() + bit * rows.values().size());
    }
#pragma omp parallel for
    for (size_t index = 0; index < set.ggsw_count(); ++index) {
      const Ggsw ggsw = keys.ggsw(index);
      std::ranges::copy(ggsw.values(),
                        words + task.bootstrap_key_start() + index * set.ggsw_words());
    }
  };
  return std::make_unique<HostJob>(task.output_bytes(), std::string(kExactVariant), compute);
}

template <class OtherTask>
std::unique_ptr<Job> job_for(const OtherTask& /*task*/) {
  throw Unsupported("the reference backend runs only operations that take keys");
}

class ReferenceBackend final : public Backend {
 public:
  [[nodiscard]] std::string name() const override { return "reference"; }
  [[nodiscard]] std::vector<std::string> variants() const override {
    return {std::string(kExactVariant)};
  }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return variants();
  }
  std::unique_ptr<Job> prepare(const Task& task, const std::string& /*variant*/) override {
    return std::visit([](const auto& specific) { return job_for(specific); }, task);
  }
  [[nodiscard]] std::unique_ptr<Backend> sibling() const override {
    return make_reference_backend();
  }
};

}  // namespace

std::unique_ptr<Backend> make_reference_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace fhegpu
