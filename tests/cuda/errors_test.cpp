#include "kernels/runtime/stream.hpp"
#include "tests/support/catch.hpp"

namespace fhegpu::kernels {

TEST_CASE("a GPU for which the build has no code is told how to build for it", "[kernels]") {
  for (const cudaError_t status : {cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                                   cudaErrorUnsupportedPtxVersion}) {
    CHECK_THROWS_WITH(check(status, "load a kernel"), mentions("CUDA_ARCHITECTURES=native"));
  }
}

}  // namespace fhegpu::kernels
