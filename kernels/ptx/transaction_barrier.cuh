#pragma once

// Asynchronous transfers and the barriers that count them. All need compute capability 9.0.

#include "kernels/ptx/cluster_fence.cuh"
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

  /// Waits for the end of a phase, counted from 0, that only this block took part in.
  FHEGPU_DEVICE void await(u32 phase) {
    asm volatile(
        "{ .reg .pred done;"
        "again: mbarrier.try_wait.parity.acquire.cta.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
  }

  /// The same for a phase in which another block of the cluster arrives or stores.
  FHEGPU_DEVICE void await_cluster(u32 phase) {
    asm volatile(
        "{ .reg .pred done;"
        "again: mbarrier.try_wait.parity." FHEGPU_RELAXED_WAIT
        ".cluster.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
    acquire_cluster_shared();
  }

 private:
  [[maybe_unused]] u64 state_;
};

/// Has the tensor memory accelerator (TMA) move `count` values, whose bytes count towards
/// `barrier`.
template <class T>
FHEGPU_DEVICE void copy_bulk(T* shared, const T* global, u32 count, TransactionBarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(count * static_cast<u32>(sizeof(T))), "r"(shared_address(&barrier))
      : "memory");
}

/// The same to that place, and towards that barrier, in each of a cluster's `Blocks` blocks.
template <u32 Blocks, class T>
FHEGPU_DEVICE void multicast_bulk(T* shared, const T* global, u32 count,
                                  TransactionBarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared)),
      "l"(global), "r"(count * static_cast<u32>(sizeof(T))), "r"(shared_address(&barrier)),
      "h"(static_cast<unsigned short>((1U << Blocks) - 1))
      : "memory");
}

/// Has the TMA bring `count` values into L2.
FHEGPU_DEVICE void prefetch_bulk(const Complex* global, u32 count) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global),
               "r"(count * static_cast<u32>(sizeof(Complex))));
}

// Bulk copies work in the async proxy, which no barrier orders after ordinary loads and stores.

/// Puts the global stores that this thread has seen before its later bulk copies.
FHEGPU_DEVICE void fence_global_for_bulk_copies() {
  asm volatile("fence.proxy.async.global;" ::: "memory");
}

/// Puts the reads of shared memory that this thread has made or waited for before the bulk copies
/// that it starts or releases later.
FHEGPU_DEVICE void fence_shared_for_bulk_copies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace fhegpu::kernels::ptx
