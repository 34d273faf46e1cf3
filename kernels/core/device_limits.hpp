#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// What CUDA keeps of a multiprocessor's shared memory for each block.
inline constexpr size_t kReservedSharedBytes = 1024;

/// All that planners know of a device.
struct DeviceLimits {
  int compute_capability;  ///< 90 for 9.0.
  u32 multiprocessors;
  size_t shared_bytes_per_block;
  size_t l2_bytes;
  size_t free_bytes;  ///< Memory that scratch may take.
  /// The GPU drives a display, whose watchdog ends any kernel that runs for some seconds.
  bool has_watchdog = false;
  /// Its FP64 units are so few that an integer bootstrap is the faster.
  bool has_little_fp64 = false;
};

}  // namespace fhegpu::kernels
