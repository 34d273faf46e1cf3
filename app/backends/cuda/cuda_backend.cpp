#include <algorithm>

#include "app/backends/cuda/job_builder.hpp"
#include "app/backends/registry.hpp"
#include "kernels/runtime/device.hpp"

namespace fhegpu {
namespace {

kernels::DeviceLimits activate(const GpuDescription& gpu) {
  kernels::use_device(gpu.index);
  return kernels::list_devices().devices.at(gpu.index).limits;
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(GpuDescription gpu)
      : gpu_(std::move(gpu)), context_(activate(gpu_)), builder_(context_) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::optional<GpuDescription> gpu() const override { return gpu_; }

  [[nodiscard]] std::vector<std::string> variants() const override {
    const auto names = kernels::bootstrap_variants();
    return {names.begin(), names.end()};
  }

  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& set) const override {
    std::vector<std::string> names = variants();
    std::erase_if(names, [&](const std::string& variant) { return !can_run(set, variant); });
    return names;
  }

  std::unique_ptr<Job> prepare(const Task& task, const std::string& variant) override {
    return cuda::translated([&] {
      return std::visit([&](const auto& specific) { return builder_.build(specific, variant); },
                        task);
    });
  }

  std::optional<double> copy_bandwidth() override {
    if (!copy_bandwidth_) copy_bandwidth_ = cuda::translated([&] { return measure_copy(); });
    return copy_bandwidth_;
  }

 private:
  [[nodiscard]] bool can_run(const Parameters& set, const std::string& variant) const {
    try {
      cuda::translated([&] {
        kernels::plan_bootstrap(bootstrap_shape(set), 1, context_.limits,
                                safe_variant(set, variant));
      });
      return true;
    } catch (const BackendError&) {
      return false;
    }
  }

  /// The median of a few copies of 1 GiB, timed as every job is.
  [[nodiscard]] double measure_copy() const {
    const size_t bytes = std::min(size_t{1} << 30, kernels::free_device_bytes() / 4);
    cuda::CudaJob job(context_, bytes);
    std::byte* const source = job.allocate<std::byte>(bytes);
    kernels::fill_bytes_async(source, bytes, kPoison, context_.stream);
    job.define("copy", [&] {
      kernels::copy_async(job.output<std::byte>(), source, bytes, context_.stream);
    });
    std::array<double, 15> milliseconds{};
    std::ranges::generate(milliseconds, [&] { return job.time(); });
    std::ranges::sort(milliseconds);
    return 2e3 * static_cast<double>(bytes) / milliseconds[milliseconds.size() / 2];
  }

  GpuDescription gpu_;
  cuda::Context context_;
  cuda::JobBuilder builder_;
  std::optional<double> copy_bandwidth_;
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

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& gpu) {
  return cuda::translated([&] { return std::make_unique<CudaBackend>(gpu); });
}

}  // namespace fhegpu
