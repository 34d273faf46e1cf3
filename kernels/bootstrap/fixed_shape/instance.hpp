#pragma once

// Finds the machine code of an instance of the fixed-shape kernel: in the library if the instance
// is built in, and otherwise from NVRTC, which compiles the same source.

#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/jit/compiler.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// Returns the source that compiles one instance.
jit::Program program_of(const Config& config);

/// Returns the instance's kernel for launch_kernel(), on a GPU of that compute capability. Throws
/// NoKernel if it has to be compiled and cannot be.
const void* kernel_of(const Config& config, int compute_capability);

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
