#pragma once

// What the blocks of a cluster do to each other. All need compute capability 9.0.

#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// Where block `rank` of the cluster keeps its own copy of a shared object.
FHEGPU_DEVICE u32 address_in_block(const void* shared, u32 rank) {
  u32 address = shared_address(shared);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// The addresses below come from address_in_block().

FHEGPU_DEVICE Complex load_from_block(u32 source) {
  Complex value;
  asm volatile("ld.shared::cluster.v2.f64 {%0, %1}, [%2];"
               : "=d"(value.re), "=d"(value.im)
               : "r"(source)
               : "memory");
  return value;
}

/// A store whose bytes count towards a TransactionBarrier of the same block.
FHEGPU_DEVICE void send(u32 target, uint4 value, u32 barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 "
      "[%0], {%1, %2, %3, %4}, [%5];" ::"r"(target),
      "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w), "r"(barrier)
      : "memory");
}

FHEGPU_DEVICE void send(u32 target, Complex value, u32 barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f64 [%0], {%1, %2}, [%3];" ::
          "r"(target),
      "d"(value.re), "d"(value.im), "r"(barrier)
      : "memory");
}

/// Arrives at a TransactionBarrier.
FHEGPU_DEVICE void arrive_in_block(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Lets other blocks use, after sync_cluster(), the TransactionBarriers that this thread set up.
FHEGPU_DEVICE void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// A barrier among all threads of the cluster. It orders accesses to shared memory alone, which has
/// no cache to flush: ordering global memory too would take over a thousand cycles. PTX 8.6 spells
/// the same instructions fence.release.sync_restrict::shared::cta.cluster.
FHEGPU_DEVICE void sync_cluster() {
  __syncthreads();
  asm volatile(
      "fence.acq_rel.cta; fence.proxy.async.shared::cta; barrier.cluster.arrive.relaxed.aligned; "
      "barrier.cluster.wait.aligned;" ::
          : "memory");
}

}  // namespace fhegpu::kernels::ptx
