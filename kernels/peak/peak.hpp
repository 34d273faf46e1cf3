#pragma once

// Kernels that keep one arithmetic pipe full and do nothing else, to measure its peak rate.

#include <span>

#include "kernels/core/device_limits.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// The size of `counts` below.
size_t peak_threads(const DeviceLimits& device);

// Each returns the multiply-adds that it queued. Each adds 1, so the sum of `counts` comes
// out as the number that was really done.

double saturate_fp64(std::span<u32> counts, StreamView stream);
double saturate_int32(std::span<u32> counts, StreamView stream);
/// On the tensor cores, through the instruction that every supported GPU has.
double saturate_int8(std::span<u32> counts, StreamView stream);

}  // namespace fhegpu::kernels
