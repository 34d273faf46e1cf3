#pragma once

#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// A TransactionBarrier with only the instructions that compute capability 8.0 has.
class ArrivalBarrier {
 public:
  /// One thread calls this, and a barrier of the block must follow.
  FHEGPU_DEVICE void initialize(u32 arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
                 : "memory");
  }

  FHEGPU_DEVICE void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  /// Phases count from 0. The phase after this one must not end meanwhile.
  FHEGPU_DEVICE void await(u32 phase) {
    asm volatile(
        "{ .reg .pred ended; again: mbarrier.test_wait.parity.shared.b64 ended, [%0], %1;"
        "@!ended bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
  }

 private:
  [[maybe_unused]] u64 state_;
};

}  // namespace fhegpu::kernels::ptx
