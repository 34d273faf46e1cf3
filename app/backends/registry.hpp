#pragma once

#include "app/backends/backend.hpp"

namespace fhegpu {

/// Empty if there is no GPU that this build can use; `why_none` then says why.
struct GpuList {
  std::vector<GpuDescription> gpus;
  std::string why_none;
};

GpuList list_gpus();

/// Throws a BackendError that says why not.
GpuDescription usable_gpu(int device);

/// Makes it the calling thread's GPU.
void use_gpu(const GpuDescription& gpu);

/// The calling thread's GPU, with someone else's cudaStream_t.
std::unique_ptr<Device> make_cuda_device(const GpuDescription& gpu, void* stream);

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& gpu);
std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_reference_backend();
std::unique_ptr<Backend> make_plugin_backend(const std::string& path, std::optional<int> device);

/// Whether a `--backend` value is a plugin's path.
bool names_a_plugin(std::string_view name);

/// Opens `auto`, `cuda`, `cpu`, `reference` or a plugin. Only `auto` falls back, and only if no
/// device is named. Throws InputError or BackendError.
std::unique_ptr<Backend> open_backend(const std::string& name, std::optional<int> device,
                                      const std::string& plan_for = {});

}  // namespace fhegpu
