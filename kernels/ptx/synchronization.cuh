#pragma once

// Named wrappers for the PTX that orders work outside of clusters (for those, see cluster.cuh):
// barriers among some warps of a thread block, hints that steer the compiler's scheduling,
// programmatic dependent launch, and counters in global memory at which thread blocks meet.

#include "kernels/core/portable.hpp"
#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// Waits at a named barrier for `Threads` threads of the thread block, in whole warps. Barrier 0 is
/// that of __syncthreads(). Other warps may run other code meanwhile, as in the PTX ISA's example
/// of producers and consumers.
template <int Threads>
FHEGPU_DEVICE void sync_threads(u32 barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

/// Waits at a named barrier for `Threads` threads, whose warps may reach it from different places
/// in the code.
template <int Threads>
FHEGPU_DEVICE void sync_threads_unaligned(u32 barrier) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

/// Keeps the compiler from moving instructions across this point, by ending a basic block, which
/// the compiler schedules on its own. The loop is never entered: as grids are one-dimensional its
/// operand is 1, but the compiler cannot know that.
FHEGPU_DEVICE void scheduling_fence() {
  asm volatile(
      "{ .reg .pred never; setp.eq.u32 never, %0, 0; @!never bra.uni done;"
      "again: nanosleep.u32 1; @never bra.uni again; done: }" ::"r"(gridDim.y - 1 + gridDim.z)
      : "memory");
}

/// Keeps the compiler from moving instructions across this point as scheduling_fence() does, but
/// takes no branch, and so is cheap enough to pipeline a loop by hand. The instruction triggers an
/// empty set of profiler events, which has no effect, and ptxas schedules nothing past it.
FHEGPU_DEVICE void keep_order() { asm volatile("pmevent.mask 0;" ::: "memory"); }

/// Returns `value`, but hides from the compiler how it was computed, so that it cannot fold that
/// computation into the value's uses.
FHEGPU_DEVICE u32 opaque(u32 value) {
  asm("" : "+r"(value));
  return value;
}

/// Hides a value as opaque() does, and also keeps the compiler from moving what is computed from it
/// out of a loop.
FHEGPU_DEVICE u32 opaque_here(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

FHEGPU_DEVICE u64 opaque(u64 value) {
  asm("" : "+l"(value));
  return value;
}

/// Returns whatever a register happens to hold, which takes no instruction.
FHEGPU_DEVICE double undefined() {
  double value = 0;
  asm volatile("" : "=d"(value));
  return value;
}

/// An mbarrier in shared memory, whose phase ends when a set number of arrivals have come. Unlike
/// the TransactionBarrier of cluster.cuh it counts no bytes.
///
/// Compute capability 7.5 has no mbarrier, and there these functions do nothing. So this class may
/// only repeat, for compute-sanitizer to see, an order that another barrier already guarantees.
class ArrivalBarrier {
 public:
  /// Sets the number of arrivals in each phase. One thread calls this, and a barrier of the thread
  /// block must follow.
  FHEGPU_DEVICE void initialize([[maybe_unused]] u32 arrivals) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
                 : "memory");
#endif
  }

  FHEGPU_DEVICE void arrive() {
#if __CUDA_ARCH__ >= 800
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
#endif
  }

  /// Waits for the end of a phase, counted from 0. It sees only the phase's parity, so the phase
  /// after this one must not end meanwhile.
  FHEGPU_DEVICE void await([[maybe_unused]] u32 phase) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred ended; again: mbarrier.test_wait.parity.shared.b64 ended, [%0], %1;"
        "@!ended bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
#endif
  }

 private:
  [[maybe_unused]] u64 state_;
};

/// Lets the next kernel in the stream start beside this one, once every thread block has called
/// this, if that kernel has LaunchShape::dependent_launch. This is programmatic dependent launch,
/// and needs compute capability 9.0.
FHEGPU_DEVICE void launch_dependents() { asm volatile("griddepcontrol.launch_dependents;"); }

/// In a kernel with LaunchShape::dependent_launch, waits until the previous kernel has ended, so
/// that later work in the stream waits for both. Needs compute capability 9.0.
FHEGPU_DEVICE void await_prerequisite_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

/// Adds one to a counter in shared memory, modulo `period`, and returns its old value. What each
/// caller has done or seen before is ordered before what later callers do afterwards.
FHEGPU_DEVICE u32 count_in_block(u32& counter, u32 period) {
  u32 old = 0;
  asm volatile("atom.acq_rel.cta.shared.inc.u32 %0, [%1], %2;"
               : "=r"(old)
               : "r"(shared_address(&counter)), "r"(period - 1)
               : "memory");
  return old;
}

/// Adds one to a counter in global memory, ordered after the stores that this thread has made or
/// seen.
FHEGPU_DEVICE void count_and_release(u32* global) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(global) : "memory");
}

/// Reads such a counter. This thread then sees the stores that came before each count_and_release()
/// that the value includes.
FHEGPU_DEVICE u32 load_and_acquire(const u32* global) {
  u32 value = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(global) : "memory");
  return value;
}

}  // namespace fhegpu::kernels::ptx
