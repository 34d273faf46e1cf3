#pragma once

#include <limits>

#include <cuda_runtime.h>

#include "kernels/math/bits.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Grids are one-dimensional: y and z stop at 65,535 blocks.
struct LaunchShape {
  size_t blocks;
  u32 threads;
  size_t shared_bytes = 0;
  u32 cluster_blocks = 1;
  bool cooperative = false;  ///< All blocks run at once, and may wait for each other.
};

/// At least one thread for each of `items`.
constexpr LaunchShape thread_per_item(size_t items, u32 threads = 256) {
  return {ceil_div(items, threads), threads};
}

FHEGPU_DEVICE size_t grid_thread() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

FHEGPU_DEVICE Share grid_share() {
  return {static_cast<u32>(grid_thread()), gridDim.x * blockDim.x};
}

template <class T>
FHEGPU_DEVICE T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
}

/// Raises a kernel's limit to all that the device has: a smaller one could be set by another host
/// thread just before this thread's launch.
inline void allow_shared_bytes(const void* kernel, size_t bytes) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  if (bytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  int device = 0;
  int most = 0;
  check(cudaGetDevice(&device), "find the current device");
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "read the shared memory limit");
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             most - static_cast<int>(attributes.sharedSizeBytes)),
        "raise the shared memory limit");
}

/// An empty grid is no work, not an error.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), LaunchShape shape, StreamView stream,
            const Arguments&... arguments) {
  if (shape.blocks == 0) return;
  if (shape.blocks > static_cast<size_t>(std::numeric_limits<int>::max())) {
    throw NoKernel("the work needs more than 2^31 blocks");
  }
  if (shape.shared_bytes > 0) {
    allow_shared_bytes(reinterpret_cast<const void*>(kernel), shape.shared_bytes);
  }
  cudaLaunchAttribute attribute{};
  if (shape.cluster_blocks > 1) {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {shape.cluster_blocks, 1, 1};
  } else {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = shape.cooperative ? 1 : 0;
  }
  const cudaLaunchConfig_t config{.gridDim = dim3(static_cast<u32>(shape.blocks)),
                                  .blockDim = dim3(shape.threads),
                                  .dynamicSmemBytes = shape.shared_bytes,
                                  .stream = stream.handle(),
                                  .attrs = &attribute,
                                  .numAttrs = 1};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace fhegpu::kernels
