#pragma once

// Programmatic dependent launch lets a kernel run beside the one before it in a stream. It needs
// compute capability 9.0.

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::ptx {

/// See LaunchShape::dependent_launch.
FHEGPU_DEVICE void launch_dependents() { asm volatile("griddepcontrol.launch_dependents;"); }

/// Waits for the whole of the previous kernel, so that later work in the stream does too.
FHEGPU_DEVICE void await_prerequisite_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

/// Adds one to a counter, after the stores that this thread has made or seen.
FHEGPU_DEVICE void count_and_release(u32* global) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(global) : "memory");
}

FHEGPU_DEVICE u32 load_and_acquire(const u32* global) {
  u32 value = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(global) : "memory");
  return value;
}

}  // namespace fhegpu::kernels::ptx
