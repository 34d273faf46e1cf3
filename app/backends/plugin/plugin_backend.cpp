// The backend that runs a user's implementation through the C interface of fhegpu/plugin.h. Each
// stage becomes one call of a plugin's function, on arrays that the job owns. A stage for which the
// plugin has no function throws Unsupported, so that its case is skipped.

#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "app/backends/backend.hpp"
#include "app/backends/combination.hpp"
#include "app/backends/library_terms.hpp"
#include "app/backends/plugin/loading.hpp"
#include "app/model/error.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::backends::plugin {
namespace {

using Enqueue = Device::Enqueue;

/// A fhegpu_batch has two pointers for each array, one for each torus. This sets the one that fits
/// the operand's words. Wide and Narrow are the 64-bit and 32-bit word types, const for an input.
template <class Wide, class Narrow>
void point_to(const Operand& operand, JobArrays& arrays, Wide*& wide, Narrow*& narrow) {
  std::byte* const memory = arrays.memory(operand).data();
  if (operand.word_bytes == sizeof(Wide)) {
    wide = reinterpret_cast<Wide*>(memory);
  } else {
    narrow = reinterpret_cast<Narrow*>(memory);
  }
}

fhegpu_batch batch_of(const CiphertextStage& stage, JobArrays& arrays) {
  fhegpu_batch batch{};
  batch.count = stage.count;
  point_to(stage.inputs, arrays, batch.inputs, batch.inputs32);
  batch.input_indices = arrays.indices_64(stage.inputs, stage.count);
  batch.input_rows = stage.inputs.rows;
  point_to(stage.outputs, arrays, batch.outputs, batch.outputs32);
  batch.output_indices = arrays.indices_64(stage.outputs, stage.count);
  batch.output_rows = stage.outputs.rows;
  batch.in_order = stage.inputs.indices.empty() && stage.outputs.indices.empty() ? 1 : 0;
  batch.steps = std::min(stage.steps(), stage.set().steps());
  return batch;
}

fhegpu_batch batch_of(const CiphertextStage& stage, const Operand& tables, JobArrays& arrays) {
  fhegpu_batch batch = batch_of(stage, arrays);
  point_to(tables, arrays, batch.tables, batch.tables32);
  batch.table_indices = arrays.indices_64(tables, stage.count);
  batch.table_count = tables.rows;
  return batch;
}

/// Whether a black box, which makes its own evaluation keys, can be given this stage. The other
/// stages are compared word for word, or need keys that a black box does not make.
bool is_for_a_black_box(const Stage& stage) {
  return std::holds_alternative<KeyswitchStage>(stage) ||
         std::holds_alternative<BootstrapStage>(stage) ||
         std::holds_alternative<CombinationStage>(stage) ||
         std::holds_alternative<RandStage>(stage) || std::holds_alternative<KeygenTask>(stage) ||
         std::holds_alternative<RngTask>(stage) || std::holds_alternative<BitReverseTask>(stage);
}

class PluginBackend final : public Backend {
 public:
  PluginBackend(const fhegpu_plugin& plugin, std::string digest, std::optional<GpuDescription> gpu)
      : plugin_(plugin),
        digest_(std::move(digest)),
        gpu_(std::move(gpu)),
        state_(plugin_, gpu_ ? gpu_->index : 0),
        gpu_device_(gpu_ ? make_cuda_device(*gpu_, state_.stream()) : nullptr) {}

  [[nodiscard]] std::string name() const override { return plugin_.name; }
  [[nodiscard]] std::string plugin_digest() const override { return digest_; }
  [[nodiscard]] std::string plugin_version() const override {
    return plugin_.version_string != nullptr ? plugin_.version_string : "";
  }
  [[nodiscard]] std::optional<GpuDescription> gpu() const override { return gpu_; }
  [[nodiscard]] const Device& device() const override {
    return gpu_device_ ? *gpu_device_ : host_device();
  }

  [[nodiscard]] std::vector<std::string> variants() const override {
    if (traits().black_box) return {std::string(kBlackBoxVariant)};
    return {std::string(plugin_.product == FHEGPU_EXACT_PRODUCT ? kExactVariant : kFftVariant)};
  }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return variants();
  }

  [[nodiscard]] GroupOrder group_order() const override {
    if (plugin_.group_order == FHEGPU_GROUPS_FORWARD) return GroupOrder::kForward;
    return plugin_.group_order == FHEGPU_GROUPS_BACKWARD ? GroupOrder::kBackward
                                                         : GroupOrder::kOther;
  }

  [[nodiscard]] Conventions conventions() const override { return conventions_of(plugin_); }

  [[nodiscard]] BackendTraits traits() const override {
    const bool black_box = plugin_.generate_keys != nullptr;
    return {.black_box = black_box,
            .has_many_lut = plugin_.many_lut != nullptr && !black_box,
            .has_rand = plugin_.rand != nullptr};
  }

  [[nodiscard]] bool takes_torus(int bits) const override {
    return plugin_.torus != (bits == kWordBits ? FHEGPU_TORUS_32 : FHEGPU_TORUS_64);
  }

  [[nodiscard]] bool takes_general_indices() const override { return plugin_.general_indices != 0; }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override {
    if (gpu_) use_gpu(*gpu_);
    return std::make_unique<plugin::PluginBackend>(plugin_, digest_, gpu_);
  }

 private:
  Launch plan(const Stage& stage, const std::string& /*variant*/, JobArrays& arrays) override {
    if (std::holds_alternative<DriftStage>(stage)) {
      if (traits().black_box)
        throw Unsupported("the set has the drift technique, whose key a black box does not make");
      if (plugin_.reduce_drift == nullptr)
        throw Unsupported("the set has the drift technique, and the plugin has no reduce_drift");
    }
    if (traits().black_box && !is_for_a_black_box(stage)) {
      throw Unsupported("a black box is not compared word for word");
    }
    return std::visit([&](const auto& specific) { return launch_of(specific, arrays); }, stage);
  }

  /// Loads `key` into the plugin, and returns a function that binds a request to a call of
  /// `function`, as a closure for a Launch. The call gets the parameters of `key`. Request is the
  /// struct that `function` takes, such as fhegpu_batch, and `keys` are the stage's keys. Throws
  /// Unsupported if the plugin lacks the function.
  template <class Request>
  std::function<Enqueue(Request)> operation(fhegpu_status (*function)(void*, const Request*),
                                            const char* name, const SharedKeys& keys,
                                            const KeyToLoad& key) {
    require(function, name);
    // A black box makes all of its keys in one call, whose time must be counted only once.
    const char* const loader = traits().black_box ? nullptr : key.load_name.data();
    key_setup_ms_[loader] = state_.use(key, keys, device());
    return [=, this](Request request) {
      return [=, this]() mutable {
        // Another job may have replaced the key since.
        state_.use(key, keys, device());
        request.parameters = &key.parameters;
        check(function(state_.handle(), &request), name);
      };
    };
  }

  /// Throws Unsupported if the plugin left a function, of signature Function, null.
  template <class Function>
  static void require(Function* function, const char* name) {
    if (function == nullptr) throw Unsupported(fmt::format("the plugin has no {}", name));
  }

  Launch launch_of(const KeyswitchStage& stage, JobArrays& arrays) {
    const auto call =
        operation(plugin_.keyswitch, "keyswitch", stage.keys, KeyToLoad::for_keyswitch(stage.keys));
    return {{}, call(batch_of(stage, arrays))};
  }

  Launch launch_of(const ModulusSwitchStage& stage, JobArrays& arrays) {
    require(plugin_.modulus_switch, "modulus_switch");
    fhegpu_batch batch{};
    batch.count = batch.input_rows = batch.output_rows = stage.inputs.rows;
    point_to(stage.inputs, arrays, batch.inputs, batch.inputs32);
    batch.input_indices = batch.output_indices = arrays.indices_64(stage.inputs, batch.count);
    batch.in_order = 1;
    batch.steps = stage.keys->parameters().steps();
    batch.degrees = arrays.output<Degree>(stage.output_bytes());
    return {{}, [=, this, parameters = parameters_of(stage.keys->parameters())]() mutable {
              batch.parameters = &parameters;
              check(plugin_.modulus_switch(state_.handle(), &batch), "modulus_switch");
            }};
  }

  Launch launch_of(const KeybundleStage& stage, JobArrays& arrays) {
    if (stage.through_fourier) throw Unsupported("a plugin's Fourier domain is its own");
    const auto call =
        operation(plugin_.keybundle, "keybundle", stage.keys, KeyToLoad::for_bootstrap(stage.keys));
    return {{}, call(batch_of(stage, arrays))};
  }

  Launch launch_of(const RotationStage& stage, JobArrays& arrays) {
    const auto call = operation(plugin_.blind_rotate, "blind_rotate", stage.keys,
                                KeyToLoad::for_bootstrap(stage.keys));
    fhegpu_batch batch = batch_of(stage, stage.tables, arrays);
    batch.first_step = stage.first_step;
    return {variants()[0], call(batch)};
  }

  Launch launch_of(const BootstrapStage& stage, JobArrays& arrays) {
    const auto call =
        operation(plugin_.bootstrap, "bootstrap", stage.keys, KeyToLoad::for_bootstrap(stage.keys));
    return {variants()[0], call(batch_of(stage, stage.tables, arrays))};
  }

  Launch launch_of(const RandStage& stage, JobArrays& arrays) {
    const auto call =
        operation(plugin_.rand, "rand", stage.keys, KeyToLoad::for_bootstrap(stage.keys));
    fhegpu_rand request{};
    std::memcpy(request.seed, &stage.integers.seed, sizeof(request.seed));
    request.count = stage.integers.count;
    request.blocks = stage.integers.blocks;
    request.random_bits = stage.integers.random_bits;
    request.outputs = arrays.words(stage.outputs);
    return {variants()[0], call(request)};
  }

  Launch launch_of(const ManyLutStage& stage, JobArrays& arrays) {
    const auto call =
        operation(plugin_.many_lut, "many_lut", stage.keys, KeyToLoad::for_bootstrap(stage.keys));
    fhegpu_batch batch = batch_of(stage, stage.tables, arrays);
    batch.functions = stage.functions;
    batch.function_stride = stage.set().function_stride(stage.functions);
    return {variants()[0], call(batch)};
  }

  Launch launch_of(const DriftStage& stage, JobArrays& arrays) {
    const auto call = operation(plugin_.reduce_drift, "reduce_drift", stage.keys,
                                KeyToLoad::for_drift(stage.key));
    return {{}, call(batch_of(stage, arrays))};
  }

  Launch launch_of(const PackingStage<Word>& stage, JobArrays& arrays) {
    const auto call = operation(plugin_.compress, "compress", stage.keys,
                                KeyToLoad::for_packing(stage.key(), stage.set()));
    return {{}, call(batch_of(stage, arrays))};
  }

  Launch launch_of(const PackingStage<Torus128>& stage, JobArrays& arrays) {
    const auto call = operation(plugin_.compress_squashed, "compress_squashed", stage.keys,
                                KeyToLoad::for_packing(stage.key(), squashing_set(stage.set())));
    return {{}, call(batch_of(stage, arrays))};
  }

  Launch launch_of(const DecompressionStage& stage, JobArrays& arrays) {
    const SharedKeys& keys = stage.keys->companions().decompression;
    KeyToLoad key = KeyToLoad::for_bootstrap(keys);
    key.parameters.packing = interface_struct(stage.set().companions.packing);
    const auto call = operation(plugin_.decompress, "decompress", keys, key);
    fhegpu_batch batch = batch_of(stage, arrays);
    batch.steps = keys->parameters().steps();
    return {variants()[0], call(batch)};
  }

  Launch launch_of(const SquashStage& stage, JobArrays& arrays) {
    const auto& key = stage.keys->companions().squashing;
    const auto call = operation(plugin_.squash, "squash", stage.keys, KeyToLoad::for_squash(key));
    fhegpu_batch batch = batch_of(stage, arrays);
    batch.steps = key->parameters().steps();
    return {variants()[0], call(batch)};
  }

  Launch launch_of(const Rotation128Stage& stage, JobArrays& arrays) {
    const auto& key = stage.keys->companions().squashing;
    const auto call =
        operation(plugin_.squash_rotate, "squash_rotate", stage.keys, KeyToLoad::for_squash(key));
    fhegpu_batch batch = batch_of(stage, stage.tables, arrays);
    batch.first_step = stage.first_step;
    batch.steps = (stage.inputs.width - 1) / key->parameters().grouping_factor;
    return {variants()[0], call(batch)};
  }

  Launch launch_of(const BitReverseTask& task, JobArrays& arrays) {
    require(plugin_.bit_reverse, "bit_reverse");
    const fhegpu_bit_reversal request{
        .count = task.batch,
        .log_size = static_cast<std::uint32_t>(task.log_size),
        .element_bytes = static_cast<std::uint32_t>(task.element_bytes),
        .input = arrays.input(task),
        .output = arrays.output<std::byte>(task.bytes())};
    return {{},
            [=, this] { check(plugin_.bit_reverse(state_.handle(), &request), "bit_reverse"); }};
  }

  static Launch launch_of(const CombinationStage& stage, JobArrays& arrays) {
    return plan_combination(stage, arrays);
  }

  static Launch launch_of(const CircuitStage& /*stage*/, JobArrays& /*arrays*/) {
    throw Unsupported("plugins run a circuit round by round");
  }

  static Launch launch_of(const KeygenTask& /*task*/, JobArrays& /*arrays*/) {
    throw Unsupported("plugins are given their keys");
  }

  static Launch launch_of(const RngTask& /*task*/, JobArrays& /*arrays*/) {
    throw Unsupported("plugins have no rng");
  }

  fhegpu_plugin plugin_;
  std::string digest_;
  std::optional<GpuDescription> gpu_;
  State state_;
  std::unique_ptr<Device> gpu_device_;
};

}  // namespace
}  // namespace fhegpu::backends::plugin

std::unique_ptr<fhegpu::backends::Backend> fhegpu::backends::make_plugin_backend(
    const std::string& path, std::optional<int> device) {
  const fhegpu_plugin loaded = plugin::load(path);
  std::optional<GpuDescription> gpu;
  if (loaded.memory == FHEGPU_CUDA_MEMORY) {
    gpu = usable_gpu(device.value_or(0));
    use_gpu(*gpu);
  } else if (device) {
    throw InputError(fmt::format("--device names a GPU, but {} works in host memory", path));
  }
  return std::make_unique<plugin::PluginBackend>(loaded, sha256_of(path), gpu);
}
