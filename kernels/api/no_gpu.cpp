// Stands in for gpu_context.cpp in a build without the CUDA Toolkit.

#include "kernels/api/context.hpp"

namespace fhegpu::kernels {

SharedContext make_gpu_context(int /*device*/, std::optional<int> /*plan_for*/) {
  throw NoKernel("no GPU: this fhegpu was built without the CUDA Toolkit");
}

}  // namespace fhegpu::kernels
