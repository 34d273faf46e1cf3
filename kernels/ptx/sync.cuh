#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::ptx {

/// A barrier among `Threads` threads of the block, in whole warps. Barrier 0 is __syncthreads().
/// Other warps may run other code meanwhile, as in the PTX ISA's example of producers and
/// consumers.
template <int Threads>
FHEGPU_DEVICE void sync_threads(u32 barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

/// The same among warps that reach it from different code.
template <int Threads>
FHEGPU_DEVICE void sync_threads_unaligned(u32 barrier) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

/// Ends a basic block, which the compiler schedules on its own. The loop is never entered: as
/// grids are one-dimensional its operand is 1, but the compiler cannot know that.
FHEGPU_DEVICE void scheduling_fence() {
  asm volatile(
      "{ .reg .pred never; setp.eq.u32 never, %0, 0; @!never bra.uni done;"
      "again: nanosleep.u32 1; @never bra.uni again; done: }" ::"r"(gridDim.y - 1 + gridDim.z)
      : "memory");
}

/// The same value, of which the compiler then knows nothing.
FHEGPU_DEVICE u32 opaque(u32 value) {
  asm("" : "+r"(value));
  return value;
}

/// The same, and what follows from it is not moved out of a loop.
FHEGPU_DEVICE u32 opaque_here(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

FHEGPU_DEVICE u64 opaque(u64 value) {
  asm("" : "+l"(value));
  return value;
}

}  // namespace fhegpu::kernels::ptx
