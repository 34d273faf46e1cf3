#pragma once

#include <string>

#include <cuda_runtime_api.h>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this failure as its own.
  std::string message = std::string("could not ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorUnsupportedPtxVersion) {
    message +=
        " This build has no machine code for the GPU, and the driver is too old for the build's "
        "PTX. Update the driver, or configure the build with "
        "-DCMAKE_CUDA_ARCHITECTURES=native.";
  }
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message.c_str());
  throw Failure(message.c_str());
}

}  // namespace fhegpu::kernels
