#pragma once

// Fences between the blocks of a cluster. A release before a relaxed arrival at a barrier, and an
// acquire after the wait for it, order one block's accesses to shared memory before another's.

#include "kernels/core/portable.hpp"

// PTX 8.6, which came with CUDA 12.8, can restrict a fence to shared memory and make an arrival or
// a wait relaxed. Older toolkits order global memory too, which takes about a thousand cycles.
#define FHEGPU_HAS_SYNC_RESTRICT (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208)
#if FHEGPU_HAS_SYNC_RESTRICT
#define FHEGPU_RELAXED_ARRIVAL "relaxed"
#define FHEGPU_RELAXED_WAIT "relaxed"
#else
#define FHEGPU_RELAXED_ARRIVAL "release"
#define FHEGPU_RELAXED_WAIT "acquire"
#endif

namespace fhegpu::kernels::ptx {

/// Releases this thread's accesses to its own block's shared memory, but not those to another's.
FHEGPU_DEVICE void release_own_shared() {
#if FHEGPU_HAS_SYNC_RESTRICT
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
#else
  asm volatile("fence.acq_rel.cluster;" ::: "memory");
#endif
}

/// Acquires for this thread's later accesses to the shared memory of any block of the cluster.
FHEGPU_DEVICE void acquire_cluster_shared() {
#if FHEGPU_HAS_SYNC_RESTRICT
  asm volatile("fence.acquire.sync_restrict::shared::cluster.cluster;" ::: "memory");
#else
  asm volatile("fence.acq_rel.cluster;" ::: "memory");
#endif
}

}  // namespace fhegpu::kernels::ptx
