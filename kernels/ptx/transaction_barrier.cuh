#pragma once

// Asynchronous transfers and the barriers that count them. All need compute capability 9.0.

#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// A barrier in shared memory. A phase ends when its arrivals, and the bytes that they announced,
/// have all come.
class TransactionBarrier {
 public:
  /// One thread calls this; a block or cluster barrier must follow before any other use.
  FHEGPU_DEVICE void initialize(u32 arrivals) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1;"
        "fence.proxy.async.shared::cta;" ::"r"(shared_address(this)),
        "r"(arrivals)
        : "memory");
  }

  FHEGPU_DEVICE void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  FHEGPU_DEVICE void arrive_expecting(u32 bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  /// Waits for the end of a phase, counted from 0.
  FHEGPU_DEVICE void await(u32 phase) {
    asm volatile(
        "{ .reg .pred done;"
        "again: mbarrier.try_wait.parity.acquire.cta.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
  }

 private:
  [[maybe_unused]] u64 state_;
};

/// Has the copy engine move `count` values, whose bytes count towards `barrier`.
FHEGPU_DEVICE void copy_bulk(Complex* shared, const Complex* global, u32 count,
                             TransactionBarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(count * static_cast<u32>(sizeof(Complex))), "r"(shared_address(&barrier))
      : "memory");
}

/// Has the copy engine bring `count` values into L2.
FHEGPU_DEVICE void prefetch_bulk(const Complex* global, u32 count) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global),
               "r"(count * static_cast<u32>(sizeof(Complex))));
}

/// Puts the global stores that this thread has seen before its later bulk copies.
FHEGPU_DEVICE void fence_bulk_copies() { asm volatile("fence.proxy.async.global;" ::: "memory"); }

}  // namespace fhegpu::kernels::ptx
