#include "kernels/runtime/cache_flush.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

constexpr size_t kCachesRead = 4;

__global__ void read_zeros(u64* zeros, size_t count) {
  // The store never happens, but it keeps the load from being optimised away.
  if (grid_thread() < count && zeros[grid_thread()] != 0) zeros[grid_thread()] = 0;
}

}  // namespace

CacheFlush::CacheFlush(const DeviceLimits& device, StreamView stream)
    : zeros_(kCachesRead * device.l2_bytes / sizeof(u64)) {
  fill_bytes_async(zeros_.data(), zeros_.size(), 0, stream);
}

void CacheFlush::operator()(StreamView stream) const {
  launch(read_zeros, thread_per_item(zeros_.size()), stream, zeros_.data(), zeros_.size());
}

}  // namespace fhegpu::kernels
