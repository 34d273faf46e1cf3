#pragma once

// What the blocks of a cluster do to each other. All need compute capability 9.0.

#include "kernels/ptx/cluster_fence.cuh"
#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// Where block `rank` of the cluster keeps its own copy of a shared object.
FHEGPU_DEVICE u32 address_in_block(const void* shared, u32 rank) {
  u32 address = shared_address(shared);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

/// The same for ordinary loads.
template <class T>
FHEGPU_DEVICE const T* pointer_in_block(const T* shared, u32 rank) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
  return shared;
}

// The addresses below come from address_in_block().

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

FHEGPU_DEVICE void send(u32 target, u32 value, u32 barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
          target),
      "r"(value), "r"(barrier)
      : "memory");
}

FHEGPU_DEVICE void send(u32 target, u64 value, u32 barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(
          target),
      "l"(value), "r"(barrier)
      : "memory");
}

/// Arrives at a TransactionBarrier. It orders nothing unless a release comes before it.
FHEGPU_DEVICE void arrive_in_block(u32 barrier) {
  asm volatile("mbarrier.arrive." FHEGPU_RELAXED_ARRIVAL
               ".cluster.shared::cluster.b64 _, [%0];" ::"r"(barrier)
               : "memory");
}

/// The same, announcing the bytes that send() will count towards it.
FHEGPU_DEVICE void arrive_in_block_expecting(u32 barrier, u32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx." FHEGPU_RELAXED_ARRIVAL
               ".cluster.shared::cluster.b64 _, [%0], %1;" ::"r"(barrier),
               "r"(bytes)
               : "memory");
}

/// Lets other blocks use, after sync_cluster(), the TransactionBarriers that this thread set up.
FHEGPU_DEVICE void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// A barrier among all threads of the cluster. It orders what each did to its own block's shared
/// memory before what any does to shared memory afterwards.
FHEGPU_DEVICE void sync_cluster() {
  release_own_shared();
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::
                   : "memory");
}

/// The same for all of a thread's accesses, loads from other blocks included. It is far slower.
FHEGPU_DEVICE void sync_cluster_after_remote_loads() {
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

}  // namespace fhegpu::kernels::ptx
