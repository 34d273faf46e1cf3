#include "app/backends/cpu/operations.hpp"
#include "app/backends/key_cache.hpp"
#include "app/backends/registry.hpp"
#include "app/model/host.hpp"
#include "kernels/pbs/precision.hpp"
#include "kernels/runtime/error.hpp"

namespace fhegpu::cpu {
namespace {

using kernels::GlweInputs;
using kernels::LweInputs;
using kernels::LweOutputs;

/// The variant of every operation but the bootstrap.
constexpr const char* kPlainVariant = "threads";

template <class StageWithTables>
RotationBatch rotation_batch(const StageWithTables& stage, JobArrays& arrays) {
  return {bootstrap_shape(stage), modulus_switch_of(stage.set()), stage.count,
          view_of<LweInputs>(stage.inputs, arrays), view_of<GlweInputs>(stage.tables, arrays)};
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

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override { return make_cpu_backend(); }

 private:
  Launch plan(const Stage& stage, const std::string& variant, JobArrays& arrays) override {
    try {
      return std::visit([&](const auto& specific) { return launch_of(specific, variant, arrays); },
                        stage);
    } catch (const kernels::NoKernel& error) {
      throw BackendError(error.what());
    }
  }

  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys, kernels::Limbs limbs) {
    coefficient_keys_.clear();  // Only keybundles use it, and it is as large as this one.
    return fourier_keys_.get(keys, limbs.count,
                             [&] { return std::make_shared<FourierKey>(*keys, limbs); });
  }

  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys,
                                                const std::string& variant) {
    const Parameters& set = keys->parameters();
    return fourier_key(keys, kernels::key_limbs(bootstrap_shape(set),
                                                safe_variant(set, variant) == kExactVariant));
  }

  Launch launch_of(const KeyswitchStage& stage, const std::string& /*variant*/, JobArrays& arrays) {
    const auto key = keyswitch_keys_.get(stage.keys, 0, [&] {
      return std::make_shared<std::vector<Word>>(whole_keyswitch_key(*stage.keys));
    });
    const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
    const auto outputs = view_of<LweOutputs>(stage.outputs, arrays);
    return {kPlainVariant,
            [=] { keyswitch(keyswitch_shape(stage.set()), *key, inputs, stage.count, outputs); }};
  }

  static Launch launch_of(const ModulusSwitchStage& stage, const std::string& /*variant*/,
                          JobArrays& arrays) {
    const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
    auto* const output = arrays.output<Degree>(stage.output_bytes());
    return {kPlainVariant, [=] {
              const Parameters& set = stage.keys->parameters();
              std::ranges::copy(switch_modulus(bootstrap_shape(set), modulus_switch_of(set), inputs,
                                               stage.inputs.rows),
                                output);
            }};
  }

  Launch launch_of(const RotationStage& stage, const std::string& variant, JobArrays& arrays) {
    const auto key = fourier_key(stage.keys, variant);
    RotationBatch batch = rotation_batch(stage, arrays);
    batch.first_step = stage.first_step;
    const auto outputs = view_of<kernels::GlweOutputs>(stage.outputs, arrays);
    return {variant_of(*key), [=] { blind_rotate(*key, batch, outputs); }};
  }

  Launch launch_of(const BootstrapStage& stage, const std::string& variant, JobArrays& arrays) {
    const auto key = fourier_key(stage.keys, variant);
    const RotationBatch batch = rotation_batch(stage, arrays);
    const auto outputs = view_of<LweOutputs>(stage.outputs, arrays);
    return {variant_of(*key), [=] { bootstrap(*key, batch, outputs); }};
  }

  Launch launch_of(const KeybundleStage& stage, const std::string& /*variant*/, JobArrays& arrays) {
    const kernels::BootstrapShape shape = bootstrap_shape(stage);
    const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
    const kernels::CoefficientGgsws<Word> bundles{arrays.words(stage.outputs), shape};
    const auto bundle = [=, count = stage.count](const auto& key) {
      std::vector<Degree> degrees = switch_modulus(shape, {}, inputs, count);
      keybundles(key, {degrees.data(), shape}, count, bundles);
    };
    if (stage.through_fourier) {
      return {kPlainVariant,
              [bundle, key = fourier_key(stage.keys, kernels::Limbs{})] { bundle(*key); }};
    }
    const auto key = coefficient_keys_.get(stage.keys, shape.ggsws(), [&] {
      return std::make_shared<std::vector<Word>>(first_ggsws(*stage.keys, shape.ggsws()));
    });
    return {kPlainVariant,
            [=] { bundle(kernels::CoefficientGgsws<const Word>{key->data(), shape}); }};
  }

  Launch launch_of(const RandStage& stage, const std::string& variant, JobArrays& arrays) {
    const auto key = fourier_key(stage.keys, variant);
    const std::span outputs(arrays.words(stage.outputs), stage.outputs.rows * stage.outputs.width);
    return {variant_of(*key),
            [=] { encrypted_rand(*key, stage.keys->parameters(), stage.integers, outputs); }};
  }

  static Launch launch_of(const BitReverseTask& task, const std::string& /*variant*/,
                          JobArrays& arrays) {
    if (!arrays.has_room_for_output(task.bytes())) {
      require_host_bytes(task.bytes() * (task.in_place ? 1 : 2), "the arrays");
    }
    const std::uint32_t* const input = arrays.input(task);
    auto* const output = arrays.output<std::uint32_t>(task.bytes());
    return {kPlainVariant, [=] { bit_reverse(task, input, output); }};
  }

  static Launch launch_of(const KeygenTask& /*task*/, const std::string& /*variant*/,
                          JobArrays& /*arrays*/) {
    throw Unsupported("the cpu backend takes its keys from the reference");
  }

  static Launch launch_of(const RngTask& /*task*/, const std::string& /*variant*/,
                          JobArrays& /*arrays*/) {
    throw Unsupported("cuRAND's generators need a GPU");
  }

  KeyCache<FourierKey> fourier_keys_{key_setup_ms_};
  KeyCache<std::vector<Word>> keyswitch_keys_{key_setup_ms_};
  KeyCache<std::vector<Word>> coefficient_keys_{key_setup_ms_};
};

}  // namespace
}  // namespace fhegpu::cpu

std::unique_ptr<fhegpu::Backend> fhegpu::make_cpu_backend() {
  return std::make_unique<cpu::CpuBackend>();
}
