#pragma once

// What a CUDA source file needs around its kernels: a launch that checks the arguments' types, and
// the helpers with which a kernel finds its place in the grid.

#include <type_traits>

#include <cuda_runtime.h>

#include "kernels/core/warp.cuh"
#include "kernels/runtime/launch.hpp"

namespace fhegpu::kernels {

FHEGPU_DEVICE size_t grid_thread() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Returns this thread's share of a grid-stride loop.
FHEGPU_DEVICE Share grid_share() {
  return {static_cast<u32>(grid_thread()), gridDim.x * blockDim.x};
}

/// Queues kernel(arguments...) on the stream, as launch_kernel() does.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), LaunchShape shape, StreamView stream,
            const std::type_identity_t<Parameters>&... arguments) {
  // The last element keeps the array from being empty.
  const void* const addresses[] = {static_cast<const void*>(&arguments)..., nullptr};
  launch_kernel(reinterpret_cast<const void*>(kernel), shape, stream, addresses);
}

}  // namespace fhegpu::kernels
