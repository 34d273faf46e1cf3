#pragma once

// Named wrappers for the PTX with which the thread blocks of a cluster work together, and for the
// asynchronous transfers that feed them. All need compute capability 9.0 or later. In order:
//
// - fences, and addresses in another block's shared memory (distributed shared memory);
// - stores and arrivals in another block, and barriers of the whole cluster;
// - TransactionBarrier, the mbarrier that counts both arrivals and bytes;
// - bulk copies by the tensor memory accelerator (TMA).
//
// One block's accesses to shared memory are ordered before another's by a release fence before a
// relaxed arrival at a barrier, and an acquire fence after the wait for it. The fences are
// restricted to shared memory, since ordering global memory too takes about a thousand cycles.

#include "kernels/core/portable.hpp"
#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// A release fence for this thread's accesses to its own block's shared memory. It does not cover
/// accesses to another block's.
FHEGPU_DEVICE void release_own_shared() {
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
}

/// An acquire fence for this thread's later accesses to the shared memory of any block of the
/// cluster.
FHEGPU_DEVICE void acquire_cluster_shared() {
  asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
}

/// Returns the address of the copy of a shared object that block `rank` of the cluster has.
FHEGPU_DEVICE u32 address_in_block(const void* shared, u32 rank) {
  u32 address = shared_address(shared);
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

/// Returns a pointer, for ordinary loads, to the copy of a shared object that block `rank` has.
template <class T>
FHEGPU_DEVICE const T* pointer_in_block(const T* shared, u32 rank) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
  return shared;
}

// The addresses that send() and the two arrivals below take come from address_in_block().

/// Starts a store to the shared memory of a block of the cluster. Its bytes count towards
/// `barrier`, a TransactionBarrier in the same block as `target`.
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

/// Arrives at a TransactionBarrier of any block of the cluster. The arrival orders no accesses
/// unless a release fence comes before it.
FHEGPU_DEVICE void arrive_in_block(u32 barrier) {
  asm volatile("mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%0];" ::"r"(barrier)
               : "memory");
}

/// Arrives as arrive_in_block() does, and announces `bytes` that send() will count towards the
/// barrier's current phase.
FHEGPU_DEVICE void arrive_in_block_expecting(u32 barrier, u32 bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.relaxed.cluster.shared::cluster.b64 _, [%0], %1;" ::"r"(barrier),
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

/// A barrier among all threads of the cluster that orders all of their accesses, including loads
/// from other blocks' shared memory. It is far slower than sync_cluster().
FHEGPU_DEVICE void sync_cluster_after_remote_loads() {
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

/// An mbarrier in shared memory. It goes through phases, and a phase ends when its arrivals, and
/// all the bytes that they announced, have come. Arriving and waiting are separate, so a thread may
/// do either without the other. A wait sees only the parity of its phase, so the phase after that
/// one must not end meanwhile.
class TransactionBarrier {
 public:
  /// Sets the number of arrivals in each phase. One thread calls this; a barrier of the thread
  /// block or the cluster must follow before any other use.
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

  /// Arrives, and announces `bytes` that bulk copies or send() will count towards the current
  /// phase.
  FHEGPU_DEVICE void arrive_expecting(u32 bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  /// Waits for the end of a phase, counted from 0, in which only this thread block takes part.
  FHEGPU_DEVICE void await(u32 phase) {
    asm volatile(
        "{ .reg .pred done;"
        "again: mbarrier.try_wait.parity.acquire.cta.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
  }

  /// Waits for the end of a phase in which another block of the cluster arrives or stores.
  FHEGPU_DEVICE void await_cluster(u32 phase) {
    asm volatile(
        "{ .reg .pred done;"
        "again: mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(shared_address(this)),
        "r"(phase % 2)
        : "memory");
    acquire_cluster_shared();
  }

 private:
  [[maybe_unused]] u64 state_;
};

/// Has the TMA copy `count` values from global to shared memory. Their bytes count towards
/// `barrier`. Both addresses and the size in bytes must be multiples of 16.
template <class T>
FHEGPU_DEVICE void copy_bulk(T* shared, const T* global, u32 count, TransactionBarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(count * static_cast<u32>(sizeof(T))), "r"(shared_address(&barrier))
      : "memory");
}

/// Does copy_bulk() for all `Blocks` blocks of a cluster with one read. Each block gets the values
/// at its own copy of `shared`, and the bytes count towards its own copy of `barrier`.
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

// Bulk copies access memory through what PTX calls the async proxy. No barrier orders them after
// ordinary loads and stores; that takes one of the two fences below.

/// Orders the global stores that this thread has seen before the bulk copies that it starts later.
FHEGPU_DEVICE void fence_global_for_bulk_copies() {
  asm volatile("fence.proxy.async.global;" ::: "memory");
}

/// Orders the reads of shared memory that this thread has made or waited for before the bulk copies
/// that it later starts, or lets another thread start. Call it before a buffer is filled again.
FHEGPU_DEVICE void fence_shared_for_bulk_copies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace fhegpu::kernels::ptx
