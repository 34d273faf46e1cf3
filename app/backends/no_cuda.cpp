// Stands in for backends/cuda in a build without the CUDA Toolkit. It lists no GPUs, and every
// function that needs one throws a BackendError that says why.

#include "app/backends/backend.hpp"
#include "app/backends/combination.hpp"
#include "app/model/error.hpp"

namespace fhegpu::backends {

GpuList list_gpus() { return {{}, "this fhegpu was built without the CUDA Toolkit"}; }

void use_gpu(const GpuDescription& /*gpu*/) { throw BackendError(list_gpus().why_none); }

std::unique_ptr<Device> make_cuda_device(const GpuDescription& /*gpu*/, void* /*stream*/) {
  throw BackendError(list_gpus().why_none);
}

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& /*gpu*/) {
  throw BackendError(list_gpus().why_none);
}

Device::Enqueue sums_on_gpu(const Combination& /*stage*/, const std::vector<circuit::Sum>& /*sums*/,
                            std::span<const WireRows> /*wires*/, std::byte* /*outputs*/,
                            const Device& /*gpu*/) {
  throw BackendError(list_gpus().why_none);
}

}  // namespace fhegpu::backends
