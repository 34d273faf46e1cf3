#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::ptx {

/// An mbarrier in shared memory, with only the operations that compute capability 8.0 has.
class ArrivalBarrier {
 public:
  /// One thread calls this, and a barrier of the block must follow.
  FHEGPU_DEVICE void init(u32 arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
  }

  FHEGPU_DEVICE void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  /// Phases count from 0. The phase after this one must not end meanwhile.
  FHEGPU_DEVICE void wait(u32 phase) {
    asm volatile(
        "{ .reg .pred ended; again: mbarrier.test_wait.parity.shared.b64 ended, [%0], %1;"
        "@!ended bra again; }" ::"r"(address()),
        "r"(phase % 2)
        : "memory");
  }

 private:
  FHEGPU_DEVICE u32 address() { return static_cast<u32>(__cvta_generic_to_shared(&state_)); }

  u64 state_;
};

}  // namespace fhegpu::kernels::ptx
