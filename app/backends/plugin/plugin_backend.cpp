// The backend that runs a user's implementation. Each stage becomes one call of a plugin's
// function, on arrays that the job owns. A stage for which the plugin has no function throws
// Unsupported, so that its case is skipped.

#include "app/backends/plugin/plugin_backend.hpp"

#include <deque>
#include <utility>

#include <fmt/format.h>

#include "app/model/error.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::backends {
namespace {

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

class PluginBackend final : public Backend {
 public:
  PluginBackend(const fhegpu_plugin& plugin, std::string digest, std::optional<GpuDescription> gpu)
      : plugin_(plugin), digest_(std::move(digest)), gpu_(std::move(gpu)) {}

  /// Returns a backend that has opened its first state, and so can run tasks.
  static std::unique_ptr<Backend> opened(const fhegpu_plugin& plugin, std::string digest,
                                         const std::optional<GpuDescription>& gpu) {
    if (gpu) use_gpu(*gpu);
    auto backend = std::make_unique<PluginBackend>(plugin, std::move(digest), gpu);
    void* const stream = backend->open_stream();
    if (gpu) backend->gpu_device_ = make_cuda_device(*gpu, stream);
    return backend;
  }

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
    return {plugin::variant_of_product(plugin_)};
  }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return variants();
  }

  [[nodiscard]] GroupOrder group_order() const override { return plugin::group_order_of(plugin_); }

  [[nodiscard]] Conventions conventions() const override { return plugin::conventions_of(plugin_); }

  [[nodiscard]] BackendTraits traits() const override {
    const bool black_box = plugin_.generate_keys != nullptr;
    return {.black_box = black_box,
            .has_many_lut = plugin_.many_lut != nullptr && !black_box,
            .has_rand = plugin_.rand != nullptr,
            .has_blind_rotate = plugin_.blind_rotate != nullptr,
            .has_bootstrap = plugin_.bootstrap != nullptr,
            .has_poly_product = plugin_.poly_product != nullptr,
            .has_external_product = plugin_.external_product != nullptr,
            .has_exact_product = plugin_.product == FHEGPU_EXACT_PRODUCT};
  }

  [[nodiscard]] bool takes_torus(int bits) const override {
    return plugin_.torus != (bits == kWordBits ? FHEGPU_TORUS_32 : FHEGPU_TORUS_64);
  }

  [[nodiscard]] std::string why_declined(const Parameters& set) const override {
    return plugin::why_declined(plugin_, set);
  }

  [[nodiscard]] bool takes_general_indices() const override { return plugin_.general_indices != 0; }

  [[nodiscard]] size_t most_streams() const override { return std::max(2U, plugin_.most_states); }

 private:
  [[nodiscard]] std::unique_ptr<Backend> open_sibling() const override {
    return opened(plugin_, digest_, gpu_);
  }

  void* open_stream() override {
    const plugin::State& state = states_.emplace_back(plugin_, gpu_ ? gpu_->index : 0);
    return gpu_ ? state.stream() : nullptr;
  }

  Launch plan(const Stage& stage, const std::string& /*variant*/, JobArrays& arrays) override {
    if (!stage.on_plugin) throw Unsupported(stage.why_no_plugin);
    const bool black_box = traits().black_box;
    if (black_box && !stage.takes_black_box)
      throw Unsupported("a black box is not compared word for word");
    Launch launch = stage.on_plugin({plugin_, states_.at(arrays.stream().index), arrays.device(),
                                     key_setup_ms_, arrays, variants()[0], black_box});
    launch.is_reproducible = plugin_.reproducible != 0 || requires_reproducible();
    return launch;
  }

  fhegpu_plugin plugin_;
  std::string digest_;
  std::optional<GpuDescription> gpu_;
  std::deque<plugin::State> states_;  ///< One for each stream.
  std::unique_ptr<Device> gpu_device_;
};

/// Loads a plugin, and throws InputError if `--device` names a GPU that it would not use.
fhegpu_plugin load_for(const std::string& path, std::optional<int> device) {
  const fhegpu_plugin loaded = plugin::load(path);
  if (device && loaded.memory != FHEGPU_CUDA_MEMORY)
    throw InputError(fmt::format("--device names a GPU, but {} works in host memory", path));
  return loaded;
}

}  // namespace

fhegpu_batch PluginCall::request_for_inputs(const Batch& batch) const {
  fhegpu_batch request{};
  request.count = batch.count;
  point_to(batch.inputs, arrays, request.inputs, request.inputs32);
  request.input_indices = arrays.indices_64(batch.inputs, batch.count);
  request.input_rows = batch.inputs.rows;
  request.in_order = batch.inputs.indices.empty() && batch.outputs.indices.empty() ? 1 : 0;
  request.steps = std::min(batch.steps(), batch.set().steps());
  return request;
}

fhegpu_batch PluginCall::request_for(const Batch& batch) const {
  fhegpu_batch request = request_for_inputs(batch);
  point_to(batch.outputs, arrays, request.outputs, request.outputs32);
  request.output_indices = arrays.indices_64(batch.outputs, batch.count);
  request.output_rows = batch.outputs.rows;
  if (batch.tables.name.empty()) return request;
  point_to(batch.tables, arrays, request.tables, request.tables32);
  request.table_indices = arrays.indices_64(batch.tables, batch.count);
  request.table_count = batch.tables.rows;
  return request;
}

std::unique_ptr<Backend> make_plugin_backend(const std::string& path, std::optional<int> device) {
  const fhegpu_plugin loaded = load_for(path, device);
  std::optional<GpuDescription> gpu;
  if (loaded.memory == FHEGPU_CUDA_MEMORY) gpu = usable_gpu(device.value_or(0));
  return PluginBackend::opened(loaded, sha256_of(path), gpu);
}

std::unique_ptr<Backend> describe_plugin(const std::string& path, std::optional<int> device) {
  const fhegpu_plugin loaded = load_for(path, device);
  std::optional<GpuDescription> gpu;
  if (loaded.memory == FHEGPU_CUDA_MEMORY) gpu = GpuDescription();
  return std::make_unique<PluginBackend>(loaded, sha256_of(path), gpu);
}

}  // namespace fhegpu::backends
