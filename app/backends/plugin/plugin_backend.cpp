// Another implementation, behind the C interface of fhegpu/plugin.h.

#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "app/backends/guarded_job.hpp"
#include "app/backends/plugin/state.hpp"
#include "app/backends/registry.hpp"
#include "app/model/error.hpp"
#include "app/model/sha256.hpp"

namespace fhegpu::plugin {
namespace {

using Built = std::unique_ptr<GuardedJob>;
using Enqueue = Device::Enqueue;

const Word* upload_indices(GuardedJob& job, const IndexArray& array, size_t count) {
  std::vector<Word> indices(count);
  for (size_t item = 0; item < count; ++item) indices[item] = array[item];
  return job.upload(std::move(indices));
}

/// A batch from `inputs` to the job's output, over as many steps as the masks are long.
fhegpu_batch batch_of(GuardedJob& job, const Parameters& set, const LweList& inputs,
                      const IndexArray& input_indices = {}, const IndexArray& output_indices = {}) {
  fhegpu_batch batch{};
  batch.count = inputs.count();
  batch.inputs = job.upload(inputs.values());
  batch.input_indices = upload_indices(job, input_indices, batch.count);
  batch.outputs = job.output();
  batch.output_indices = upload_indices(job, output_indices, batch.count);
  batch.in_order = input_indices.indices.empty() && output_indices.indices.empty() ? 1 : 0;
  batch.steps = std::min(inputs.width() - 1, set.lwe_dimension) / set.grouping_factor;
  return batch;
}

void add_tables(fhegpu_batch& batch, GuardedJob& job, const GlweList& tables,
                const IndexArray& indices) {
  batch.tables = job.upload(tables.values());
  batch.table_indices = upload_indices(job, indices, batch.count);
  batch.table_count = tables.count();
}

/// Makes `first` write to new memory, and `second` read from there.
void chain(GuardedJob& job, fhegpu_batch& first, fhegpu_batch& second, size_t lwe_words) {
  second.inputs = first.outputs = job.allocate<Word>(first.count * lwe_words);
  second.input_indices = first.output_indices = upload_indices(job, {}, first.count);
}

Enqueue in_turn(Enqueue first, Enqueue second) {
  return [first = std::move(first), second = std::move(second)] {
    first();
    second();
  };
}

class PluginBackend final : public Backend {
 public:
  PluginBackend(const fhegpu_plugin& plugin, std::string digest, std::optional<GpuDescription> gpu)
      : plugin_(plugin),
        digest_(std::move(digest)),
        gpu_(std::move(gpu)),
        state_(plugin, gpu_ ? gpu_->index : 0),
        gpu_device_(gpu_ ? make_cuda_device(*gpu_, state_.stream()) : nullptr) {}

  [[nodiscard]] std::string name() const override { return plugin_.name; }
  [[nodiscard]] std::string plugin_digest() const override { return digest_; }
  [[nodiscard]] std::optional<GpuDescription> gpu() const override { return gpu_; }
  [[nodiscard]] const Device& device() const override {
    return gpu_device_ ? *gpu_device_ : host_device();
  }

  [[nodiscard]] std::vector<std::string> variants() const override {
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

  std::unique_ptr<Job> prepare(const Task& task, const std::string& /*variant*/) override {
    key_setup_ms_ = 0;
    return std::visit([&](const auto& specific) { return build(specific); }, task);
  }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override {
    if (gpu_) use_gpu(*gpu_);
    return std::make_unique<PluginBackend>(plugin_, digest_, gpu_);
  }

 private:
  using UseKey = double (State::*)(const SharedKeys&, const Device&);

  /// One function of the plugin, which must be there, with the key that it needs handed over.
  template <class Request>
  std::function<Enqueue(Request)> operation(fhegpu_status (*function)(void*, const Request*),
                                            const char* name, const SharedKeys& keys,
                                            UseKey use_key = nullptr) {
    if (function == nullptr) throw Unsupported(fmt::format("the plugin has no {}", name));
    if (use_key != nullptr) key_setup_ms_ += (state_.*use_key)(keys, device());
    return [=, this](Request request) {
      return
          [=, this,
           parameters = keys ? parameters_of(keys->parameters()) : fhegpu_parameters{}]() mutable {
            // Another job may have replaced the key since.
            if (use_key != nullptr) (state_.*use_key)(keys, device());
            if constexpr (requires { request.parameters; }) request.parameters = &parameters;
            check(function(state_.handle(), &request), name);
          };
    };
  }

  auto keyswitch(const SharedKeys& keys) {
    return operation(plugin_.keyswitch, "keyswitch", keys, &State::use_keyswitch_key);
  }

  [[nodiscard]] Built new_job(size_t output_words) const {
    return std::make_unique<GuardedJob>(device(), output_words * sizeof(Word));
  }

  Built build(const KeyswitchTask& task) {
    const Parameters& set = task.keys->parameters();
    const auto call = keyswitch(task.keys);
    Built job = new_job(task.inputs.count() * lwe_words(set, KeyChoice::kSmall));
    job->define({},
                call(batch_of(*job, set, task.inputs, task.input_indices, task.output_indices)));
    return job;
  }

  Built build(const ModulusSwitchTask& task) {
    const Parameters& set = task.keys->parameters();
    const auto call = operation(plugin_.modulus_switch, "modulus_switch", task.keys);
    Built job = std::make_unique<GuardedJob>(
        device(), task.inputs.count() * (set.ggsw_count() + 1) * sizeof(Degree));
    fhegpu_batch batch = batch_of(*job, set, task.inputs);
    batch.outputs = nullptr;
    batch.degrees = job->output<Degree>();
    job->define({}, call(batch));
    return job;
  }

  Built build(const KeybundleTask& task) {
    if (task.through_fourier) throw Unsupported("a plugin's Fourier domain is its own");
    const Parameters& set = task.keys->parameters();
    const auto call =
        operation(plugin_.keybundle, "keybundle", task.keys, &State::use_bootstrap_key);
    Built job = new_job(task.inputs.count() * task.steps() * set.ggsw_words());
    job->define({}, call(batch_of(*job, set, task.inputs)));
    return job;
  }

  Built build(const RotationTask& task) {
    const Parameters& set = task.keys->parameters();
    const auto call =
        operation(plugin_.blind_rotate, "blind_rotate", task.keys, &State::use_bootstrap_key);
    Built job = new_job(task.inputs.count() * set.glwe_words());
    fhegpu_batch batch = batch_of(*job, set, task.inputs);
    add_tables(batch, *job, task.tables, task.table_indices);
    batch.first_step = task.first_step;
    job->define(variants()[0], call(batch));
    return job;
  }

  Built build(const BootstrapTask& task) {
    const Parameters& set = task.keys->parameters();
    const auto switch_key = task.with_keyswitch ? keyswitch(task.keys) : nullptr;
    const auto call =
        operation(plugin_.bootstrap, "bootstrap", task.keys, &State::use_bootstrap_key);
    Built job = new_job(task.inputs.count() * task.output_words());
    fhegpu_batch batch = batch_of(*job, set, task.inputs, task.input_indices, task.output_indices);
    fhegpu_batch switched = batch;
    add_tables(batch, *job, task.tables, task.table_indices);
    batch.steps = set.steps();
    if (task.keyswitches_first()) {
      chain(*job, switched, batch, task.words_between());
      job->define(variants()[0], in_turn(switch_key(switched), call(batch)));
    } else if (task.keyswitches_last()) {
      chain(*job, batch, switched, task.words_between());
      job->define(variants()[0], in_turn(call(batch), switch_key(switched)));
    } else {
      job->define(variants()[0], call(batch));
    }
    return job;
  }

  Built build(const RandTask& task) {
    const Parameters& set = task.keys->parameters();
    const auto call = operation(plugin_.rand, "rand", task.keys, &State::use_bootstrap_key);
    const size_t blocks = task.integers.count * task.integers.blocks;
    Built job = new_job(blocks * lwe_words(set, set.key_choice));
    fhegpu_rand request{};
    std::memcpy(request.seed, &task.integers.seed, sizeof(request.seed));
    request.count = task.integers.count;
    request.blocks = task.integers.blocks;
    request.random_bits = task.integers.random_bits;
    request.outputs = job->output();
    if (set.key_choice == KeyChoice::kBig) {
      job->define(variants()[0], call(request));
      return job;
    }
    fhegpu_batch switched{};
    switched.count = blocks;
    switched.in_order = 1;
    switched.outputs = request.outputs;
    switched.inputs = request.outputs =
        job->allocate<Word>(blocks * lwe_words(set, KeyChoice::kBig));
    switched.input_indices = switched.output_indices = upload_indices(*job, {}, blocks);
    job->define(variants()[0], in_turn(call(request), keyswitch(task.keys)(switched)));
    return job;
  }

  Built build(const BitReverseTask& task) {
    const auto call = operation(plugin_.bit_reverse, "bit_reverse", nullptr);
    Built job = std::make_unique<GuardedJob>(device(), task.bytes());
    job->define({}, call({.count = task.batch,
                          .log_size = static_cast<std::uint32_t>(task.log_size),
                          .element_bytes = static_cast<std::uint32_t>(task.element_bytes),
                          .input = job->upload(task),
                          .output = job->output()}));
    return job;
  }

  static Built build(const KeygenTask& /*task*/) {
    throw Unsupported("plugins are given their keys");
  }
  static Built build(const RngTask& /*task*/) { throw Unsupported("plugins have no rng"); }

  const fhegpu_plugin& plugin_;
  std::string digest_;
  std::optional<GpuDescription> gpu_;
  State state_;
  std::unique_ptr<Device> gpu_device_;
};

}  // namespace
}  // namespace fhegpu::plugin

std::unique_ptr<fhegpu::Backend> fhegpu::make_plugin_backend(const std::string& path,
                                                             std::optional<int> device) {
  const fhegpu_plugin& loaded = plugin::load(path);
  std::optional<GpuDescription> gpu;
  if (loaded.memory == FHEGPU_CUDA_MEMORY) {
    gpu = usable_gpu(device.value_or(0));
    use_gpu(*gpu);
  } else if (device) {
    throw InputError(fmt::format("--device names a GPU, but {} works in host memory", path));
  }
  return std::make_unique<plugin::PluginBackend>(loaded, sha256_of(path), gpu);
}
