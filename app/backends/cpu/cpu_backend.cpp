#include "app/backends/cpu/operations.hpp"
#include "app/backends/host_job.hpp"
#include "app/backends/key_cache.hpp"
#include "app/backends/registry.hpp"
#include "app/model/error.hpp"
#include "kernels/pbs/precision.hpp"
#include "kernels/runtime/error.hpp"

namespace fhegpu::cpu {
namespace {

constexpr const char* kPlainVariant = "threads";

const std::uint32_t* pointer_to(const IndexArray& array) {
  return array.indices.empty() ? nullptr : array.indices.data();
}

template <class View, class List>
View view_of(const List& list, const IndexArray& array = {}) {
  return {list.values().data(), list.width(), pointer_to(array)};
}

template <class View = kernels::LweOutputs>
View output_view(std::span<std::byte> output, size_t width, const IndexArray& array = {}) {
  return {as_values<Word>(output).data(), width, pointer_to(array)};
}

std::unique_ptr<Job> job_of(size_t words, std::string variant, HostJob::Compute compute) {
  return std::make_unique<HostJob>(words * sizeof(Word), std::move(variant), std::move(compute));
}

std::string variant_of(const FourierKey& key) {
  return std::string(key.ggsws().limbs.exact() ? kExactVariant : kFftVariant);
}

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string name() const override { return "cpu"; }

  [[nodiscard]] std::vector<std::string> variants() const override {
    return {std::string(kFftVariant), std::string(kExactVariant)};
  }

  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& set) const override {
    return fft_can_carry(set) ? variants() : std::vector{std::string(kExactVariant)};
  }

  std::unique_ptr<Job> prepare(const Task& task, const std::string& variant) override {
    key_setup_ms_ = 0;
    try {
      return std::visit([&](const auto& specific) { return job_for(specific, variant); }, task);
    } catch (const kernels::NoKernel& error) {
      throw BackendError(error.what());
    }
  }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override { return make_cpu_backend(); }

 private:
  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys, kernels::Limbs limbs) {
    return fourier_keys_.get(keys, limbs.count,
                             [&] { return std::make_shared<FourierKey>(*keys, limbs); });
  }

  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys,
                                                const std::string& variant) {
    const Parameters& set = keys->parameters();
    return fourier_key(keys, kernels::key_limbs(bootstrap_shape(set),
                                                safe_variant(set, variant) == kExactVariant));
  }

  /// Returns a function of inputs, their count and outputs.
  auto keyswitcher(const SharedKeys& keys, bool needed = true) {
    const auto make = [&] {
      return std::make_shared<std::vector<Word>>(whole_keyswitch_key(*keys));
    };
    return [shape = keyswitch_shape(keys->parameters()),
            key = needed ? keyswitch_keys_.get(keys, 0, make) : nullptr](
               kernels::LweInputs inputs, size_t count, kernels::LweOutputs outputs) {
      keyswitch(shape, *key, inputs, count, outputs);
    };
  }

  std::unique_ptr<Job> job_for(const KeyswitchTask& task, const std::string& /*variant*/) {
    const size_t width = lwe_words(task.keys->parameters(), KeyChoice::kSmall);
    return job_of(task.inputs.count() * width, kPlainVariant,
                  [&task, width, switch_key = keyswitcher(task.keys)](auto output) {
                    switch_key(view_of<kernels::LweInputs>(task.inputs, task.input_indices),
                               task.inputs.count(),
                               output_view(output, width, task.output_indices));
                  });
  }

  static std::vector<Degree> degrees_of(const Parameters& set, const LweList& inputs) {
    return switch_modulus(bootstrap_shape(set, inputs), modulus_switch_of(set),
                          view_of<kernels::LweInputs>(inputs), inputs.count());
  }

  static std::unique_ptr<Job> job_for(const ModulusSwitchTask& task,
                                      const std::string& /*variant*/) {
    const Parameters& set = task.keys->parameters();
    return std::make_unique<HostJob>(task.inputs.count() * (set.ggsw_count() + 1) * sizeof(Degree),
                                     kPlainVariant, [&task, &set](auto output) {
                                       std::ranges::copy(degrees_of(set, task.inputs),
                                                         as_values<Degree>(output).begin());
                                     });
  }

  std::unique_ptr<Job> job_for(const RotationTask& task, const std::string& variant) {
    const Parameters& set = task.keys->parameters();
    const auto key = fourier_key(task.keys, variant);
    const RotationBatch batch{bootstrap_shape(set, task.inputs),
                              modulus_switch_of(set),
                              task.inputs.count(),
                              view_of<kernels::LweInputs>(task.inputs),
                              view_of<kernels::GlweInputs>(task.tables, task.table_indices),
                              task.first_step};
    return job_of(batch.count * set.glwe_words(), variant_of(*key), [key, batch](auto output) {
      blind_rotate(*key, batch,
                   output_view<kernels::GlweOutputs>(output, batch.shape.glwe_words()));
    });
  }

  std::unique_ptr<Job> job_for(const BootstrapTask& task, const std::string& variant) {
    const Parameters& set = task.keys->parameters();
    const auto key = fourier_key(task.keys, variant);
    const size_t count = task.inputs.count();
    const auto compute = [&task, &set, key, count,
                          switch_key = keyswitcher(task.keys, task.with_keyswitch)](auto output) {
      RotationBatch batch{bootstrap_shape(set), modulus_switch_of(set), count,
                          view_of<kernels::LweInputs>(task.inputs, task.input_indices),
                          view_of<kernels::GlweInputs>(task.tables, task.table_indices)};
      const auto outputs = output_view(output, task.output_words(), task.output_indices);
      LweList between(task.with_keyswitch ? count : 0, task.words_between());
      const kernels::LweOutputs to_between{between.values().data(), between.width()};
      if (task.keyswitches_first()) {
        switch_key(batch.inputs, count, to_between);
        batch.inputs = to_between.as_inputs();
      }
      bootstrap(*key, batch, task.keyswitches_last() ? to_between : outputs);
      if (task.keyswitches_last()) switch_key(to_between.as_inputs(), count, outputs);
    };
    return job_of(count * task.output_words(), variant_of(*key), compute);
  }

  std::unique_ptr<Job> job_for(const KeybundleTask& task, const std::string& /*variant*/) {
    const Parameters& set = task.keys->parameters();
    const kernels::BootstrapShape shape = bootstrap_shape(set, task.inputs);
    const auto job_with = [&](const auto& key_view) {
      return job_of(task.inputs.count() * task.steps() * set.ggsw_words(), kPlainVariant,
                    [&task, &set, shape, key_view](auto output) {
                      std::vector<Degree> degrees = degrees_of(set, task.inputs);
                      keybundles(key_view(), {degrees.data(), shape}, task.inputs.count(),
                                 {as_values<Word>(output).data(), shape});
                    });
    };
    if (task.through_fourier) {
      return job_with(
          [key = fourier_key(task.keys, kernels::Limbs{})]() -> const FourierKey& { return *key; });
    }
    const auto key = std::make_shared<std::vector<Word>>(first_ggsws(*task.keys, shape.ggsws()));
    return job_with(
        [key, shape] { return kernels::CoefficientGgsws<const Word>{key->data(), shape}; });
  }

  std::unique_ptr<Job> job_for(const RandTask& task, const std::string& variant) {
    const Parameters& set = task.keys->parameters();
    const auto key = fourier_key(task.keys, variant);
    const size_t count = task.integers.count * task.integers.blocks;
    const bool to_small_key = set.key_choice == KeyChoice::kSmall;
    return job_of(count * lwe_words(set, set.key_choice), variant_of(*key),
                  [&task, &set, key, count, to_small_key,
                   switch_key = keyswitcher(task.keys, to_small_key)](auto output) {
                    if (!to_small_key) {
                      return encrypted_rand(*key, set, task.integers, as_values<Word>(output));
                    }
                    LweList large(count, lwe_words(set, KeyChoice::kBig));
                    encrypted_rand(*key, set, task.integers, large.values());
                    switch_key(view_of<kernels::LweInputs>(large), count,
                               output_view(output, lwe_words(set, KeyChoice::kSmall)));
                  });
  }

  static std::unique_ptr<Job> job_for(const BitReverseTask& task, const std::string& /*variant*/) {
    using Words = std::vector<std::uint32_t>;
    require_host_bytes(task.bytes() * (task.in_place ? 1 : 2), "the arrays");
    const auto input = std::make_shared<Words>(task.in_place ? 0 : task.bytes() / 4);
    task.input(0, *input);
    return std::make_unique<HostJob>(
        task.bytes(), kPlainVariant,
        [&task, input](auto output) {
          std::uint32_t* const words = as_values<std::uint32_t>(output).data();
          bit_reverse(task, task.in_place ? words : input->data(), words);
        },
        [&task](auto output) {
          if (task.in_place) task.input(0, as_values<std::uint32_t>(output));
        });
  }

  static std::unique_ptr<Job> job_for(const KeygenTask& /*task*/, const std::string& /*variant*/) {
    throw Unsupported("the cpu backend takes its keys from the reference");
  }

  static std::unique_ptr<Job> job_for(const RngTask& /*task*/, const std::string& /*variant*/) {
    throw Unsupported("cuRAND's generators need a GPU");
  }

  KeyCache<FourierKey> fourier_keys_{key_setup_ms_};
  KeyCache<std::vector<Word>> keyswitch_keys_{key_setup_ms_};
};

}  // namespace
}  // namespace fhegpu::cpu

std::unique_ptr<fhegpu::Backend> fhegpu::make_cpu_backend() {
  return std::make_unique<cpu::CpuBackend>();
}
