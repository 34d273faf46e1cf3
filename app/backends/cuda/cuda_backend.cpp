// The `cuda` backend, and the functions of backend.hpp that need CUDA. LibraryBackend runs the
// stages; this file adds the GPU with its stream, and the generation of keys there.

#include <algorithm>

#include "app/backends/backend.hpp"
#include "app/backends/cuda/cuda_device.hpp"
#include "app/backends/cuda/key_maker.hpp"
#include "app/backends/library_backend.hpp"
#include "kernels/runtime/device.hpp"

namespace fhegpu::backends {
namespace {

/// Opens the library on the GPU, with its planner limited to the card of `--plan-for`, if any.
Context context_for(const GpuDescription& gpu) {
  return gpu.planned_for.empty() ? Context::gpu(gpu.index)
                                 : Context::gpu_planning_for(gpu.index, gpu.planned_for);
}

/// Runs the library on a GPU. Keys that come from a seed are generated on the GPU, and imported
/// from there a piece at a time. Other keys come through host memory.
class CudaBackend final : public LibraryBackend {
 public:
  explicit CudaBackend(GpuDescription gpu)
      : LibraryBackend(context_for(gpu)), gpu_(std::move(gpu)), device_(gpu_.index, stream_) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::optional<GpuDescription> gpu() const override { return gpu_; }
  [[nodiscard]] const Device& device() const override { return device_; }

  [[nodiscard]] std::optional<Planning> planning() const override {
    return Planning(kernels::single_stages::planning_target(context().get()))
        .asking_for(requires_reproducible());
  }

  void compile(const Parameters& set, const std::string& configuration) const override {
    with_backend_errors([&] {
      const BootstrapPlan unused(context(), library_set(set), 1, plan_options(configuration, 1));
    });
  }

 private:
  [[nodiscard]] std::unique_ptr<Backend> open_sibling() const override {
    return make_cuda_backend(gpu_);
  }

  void* open_stream() override {
    return with_backend_errors(
        [&] { return kernels::StreamView(other_streams_.emplace_back()).handle(); });
  }

  void require_bytes(size_t bytes, const std::string& purpose) const override {
    with_backend_errors([&] { kernels::require_device_bytes(bytes, purpose); });
  }

  Launch plan_keygen(const KeygenTask& task, const LibraryCall& call) override {
    const Parameters& set = task.keys->parameters();
    make_room(call.bytes_to_allocate(task.output_bytes()) + KeyMaker::working_bytes(set),
              "the keys");
    auto* const words = call.arrays.output<Word>(task.output_bytes());
    const auto maker = std::make_shared<KeyMaker>(task.keys, stream_);
    const auto enqueue = [=, &set] {
      maker->write_secrets({words, words + set.large_dimension()});
      maker->write_keyswitch_rows({words + task.keyswitch_key_start(), 0,
                                   static_cast<std::uint32_t>(set.large_dimension())});
      maker->write_ggsws(0, set.ggsw_count(), words + task.bootstrap_key_start());
    };
    return {"aes-ctr", enqueue};
  }

  void import_keyswitch_key(const SharedKeys& source, Key& key) const override {
    const auto seeded = std::dynamic_pointer_cast<const SeededKeys>(source);
    if (!seeded) return LibraryBackend::import_keyswitch_key(source, key);
    constexpr std::uint32_t kBitsPerPiece = 256;  // N is a multiple of this.
    const Parameters& set = source->parameters();
    KeyMaker maker(seeded, stream_);
    const kernels::DeviceBuffer<Word> piece(size_t{kBitsPerPiece} * set.keyswitch.levels *
                                            (set.lwe_dimension + 1));
    for (std::uint32_t first = 0; first < set.large_dimension(); first += kBitsPerPiece) {
      maker.write_keyswitch_rows({piece.data(), first, kBitsPerPiece});
      stream_.synchronize();
      key.import_piece(piece.span());
    }
  }

  void import_ggsws(const SharedKeys& source, size_t count, Key& key) const override {
    const auto seeded = std::dynamic_pointer_cast<const SeededKeys>(source);
    if (!seeded) return LibraryBackend::import_ggsws(source, count, key);
    const size_t words = source->parameters().ggsw_words();
    KeyMaker maker(seeded, stream_);
    const kernels::DeviceBuffer<Word> piece(maker.ggsws_per_chunk() * words);
    for (size_t first = 0; first < count; first += maker.ggsws_per_chunk()) {
      const size_t ggsws = std::min(maker.ggsws_per_chunk(), count - first);
      maker.write_ggsws(first, ggsws, piece.data());
      stream_.synchronize();
      key.import_piece(piece.span().first(ggsws * words));
    }
  }

  GpuDescription gpu_;
  kernels::Stream stream_;
  CudaDevice device_;
  std::vector<kernels::Stream> other_streams_;
};

}  // namespace

GpuList list_gpus() {
  return with_backend_errors([] {
    const kernels::DeviceList found = kernels::list_devices();
    GpuList list{{}, found.why_none};
    for (const kernels::DeviceInfo& device : found.devices) {
      list.gpus.push_back({.index = device.index,
                           .name = device.name,
                           .compute_capability = device.limits.compute_capability,
                           .is_integrated = device.is_integrated,
                           .multiprocessors = device.limits.multiprocessors,
                           .memory_bytes = device.memory_bytes,
                           .l2_bytes = device.limits.l2_bytes,
                           .shared_bytes_per_block = device.limits.shared_bytes_per_block,
                           .clock_mhz = device.clock_mhz,
                           .memory_clock_mhz = device.memory_clock_mhz,
                           .driver = kernels::driver_cuda_version(),
                           .toolkit = kernels::toolkit_cuda_version()});
    }
    return list;
  });
}

void use_gpu(const GpuDescription& gpu) {
  with_backend_errors([&] { kernels::use_device(gpu.index); });
}

std::unique_ptr<Device> make_cuda_device(const GpuDescription& gpu, void* stream) {
  const kernels::StreamView view(stream);
  return with_backend_errors([&] { return std::make_unique<CudaDevice>(gpu.index, view); });
}

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& gpu) {
  use_gpu(gpu);
  return with_backend_errors([&] { return std::make_unique<CudaBackend>(gpu); });
}

}  // namespace fhegpu::backends
