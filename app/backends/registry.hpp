#pragma once

#include "app/backends/backend.hpp"

namespace fhegpu {

/// Empty if there is no GPU that this build can use; `why_none` then says why.
struct GpuList {
  std::vector<GpuDescription> gpus;
  std::string why_none;
};

GpuList list_gpus();

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& gpu);
std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_reference_backend();

/// Opens `auto`, `cuda`, `cpu` or `reference`. Only `auto` falls back, and only if no device is
/// named. Throws InputError or BackendError.
std::unique_ptr<Backend> open_backend(const std::string& name, std::optional<int> device);

}  // namespace fhegpu
