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

  /// As await(), where the bytes come from another block of the cluster.
  FHEGPU_DEVICE void await_cluster(u32 phase) {
    asm volatile(
        "{ .reg .pred done;"
        "again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], %1;"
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

/// Where block `rank` of the cluster keeps its own copy of a shared object.
FHEGPU_DEVICE u32 address_in_block(const void* shared, u32 rank) {
  u32 address = shared_address(shared);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

/// Stores to another block; both addresses come from address_in_block().
FHEGPU_DEVICE void send(u32 target, Complex value, u32 barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f64 [%0], {%1, %2}, [%3];" ::
          "r"(target),
      "d"(value.re), "d"(value.im), "r"(barrier)
      : "memory");
}

FHEGPU_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

}  // namespace fhegpu::kernels::ptx
