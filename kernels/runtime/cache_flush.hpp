#pragma once

#include "kernels/core/device_limits.hpp"
#include "kernels/runtime/buffer.hpp"

namespace fhegpu::kernels {

/// Empties L2 of earlier work by reading a larger buffer. Writing one would leave dirty lines for
/// the next kernel to pay for.
class CacheFlush {
 public:
  CacheFlush(const DeviceLimits& device, StreamView stream);

  void operator()(StreamView stream) const;

 private:
  DeviceBuffer<u64> zeros_;
};

}  // namespace fhegpu::kernels
