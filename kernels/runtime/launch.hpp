#pragma once

// The function through which the library launches every kernel, whether it was compiled with the
// library or at run time. launch.cuh wraps it for a kernel whose parameters' types are known.

#include "kernels/core/portable.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// A cluster of up to this many thread blocks runs on every GPU that has clusters.
inline constexpr u32 kPortableClusterBlocks = 8;

/// The grid and the options of one launch. Grids are one-dimensional, since y and z stop at 65,535
/// thread blocks.
struct LaunchShape {
  size_t blocks;
  u32 threads;
  size_t shared_bytes = 0;  ///< The dynamic shared memory of each thread block.
  u32 cluster_blocks = 1;
  bool cooperative = false;  ///< All blocks run at once, and may wait for each other.
  /// Programmatic dependent launch: the kernel may start once all thread blocks of the kernel
  /// before it have called ptx::launch_dependents().
  bool dependent_launch = false;
};

/// Returns a grid with at least one thread for each of `items`, in thread blocks of `threads`.
constexpr LaunchShape thread_per_item(size_t items, u32 threads = 256) {
  return {ceil_div(items, threads), threads};
}

/// Queues a kernel on the stream, or only loads it if the stream is a dry run. An empty grid is no
/// work, and not an error. `kernel` is a __global__ function or a cudaKernel_t, and `arguments` has
/// the address of a value for each of its parameters.
void launch_kernel(const void* kernel, LaunchShape shape, StreamView stream,
                   const void* const* arguments);

/// Returns how many clusters of `cluster_blocks` blocks of `kernel` the current device runs at once
/// if each block has a multiprocessor to itself, or 0 if it has no such clusters.
u32 count_clusters(const void* kernel, u32 cluster_blocks);

}  // namespace fhegpu::kernels
