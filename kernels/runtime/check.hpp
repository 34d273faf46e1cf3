#pragma once

#include <string>

#include <cuda_runtime_api.h>

#include "kernels/runtime/error.hpp"

namespace fhegpu::kernels {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this failure as its own.
  throw DeviceError(std::string("could not ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace fhegpu::kernels
