#include <algorithm>

#include "app/backends/cuda/stage_planner.hpp"
#include "app/backends/registry.hpp"
#include "kernels/runtime/device.hpp"

namespace fhegpu {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(GpuDescription gpu)
      : gpu_(std::move(gpu)), device_(gpu_.index, stream_), planner_(device_, key_setup_ms_) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::optional<GpuDescription> gpu() const override { return gpu_; }
  [[nodiscard]] const Device& device() const override { return device_; }

  [[nodiscard]] std::vector<std::string> variants() const override {
    const auto names = kernels::bootstrap_variants();
    return {names.begin(), names.end()};
  }

  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& set) const override {
    std::vector<std::string> names = variants();
    std::erase_if(names, [&](const std::string& variant) { return !can_run(set, variant); });
    return names;
  }

  [[nodiscard]] std::unique_ptr<Backend> sibling() const override {
    return make_cuda_backend(gpu_);
  }

 private:
  Launch plan(const Stage& stage, const std::string& variant, JobArrays& arrays) override {
    return cuda::translated([&] {
      return std::visit(
          [&](const auto& specific) { return planner_.plan(specific, variant, arrays); }, stage);
    });
  }

  [[nodiscard]] bool can_run(const Parameters& set, const std::string& variant) const {
    try {
      cuda::translated([&] {
        kernels::plan_bootstrap(bootstrap_shape(set), 1, device_.limits(),
                                safe_variant(set, variant));
      });
      return true;
    } catch (const BackendError&) {
      return false;
    }
  }

  GpuDescription gpu_;
  kernels::Stream stream_;
  cuda::CudaDevice device_;
  cuda::StagePlanner planner_;
};

}  // namespace

GpuList list_gpus() {
  return cuda::translated([] {
    const kernels::DeviceList found = kernels::list_devices();
    GpuList list{{}, found.why_none};
    for (const kernels::DeviceInfo& device : found.devices) {
      list.gpus.push_back({.index = device.index,
                           .name = device.name,
                           .compute_capability = device.limits.compute_capability,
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
  cuda::translated([&] { kernels::use_device(gpu.index); });
}

std::unique_ptr<Device> make_cuda_device(const GpuDescription& gpu, void* stream) {
  const kernels::StreamView view(static_cast<cudaStream_t>(stream));
  return cuda::translated([&] { return std::make_unique<cuda::CudaDevice>(gpu.index, view); });
}

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& gpu) {
  use_gpu(gpu);
  return cuda::translated([&] { return std::make_unique<CudaBackend>(gpu); });
}

}  // namespace fhegpu
