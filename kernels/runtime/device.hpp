#pragma once

#include <string>
#include <vector>

#include "kernels/core/device_limits.hpp"

namespace fhegpu::kernels {

struct DeviceInfo {
  int index;
  std::string name;
  size_t memory_bytes;
  int clock_mhz;
  int memory_clock_mhz;
  DeviceLimits limits;  ///< With all of the memory counted as free.
};

/// Empty if there is no GPU or no driver that this build can use; `why_none` then says which.
struct DeviceList {
  std::vector<DeviceInfo> devices;
  std::string why_none;
};

DeviceList list_devices();

/// Makes `index` the calling thread's device.
void use_device(int index);

/// Makes `index` the calling thread's device until this is destroyed.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int index_;
  int previous_ = 0;
};

size_t free_device_bytes();

/// "13.0": the newest CUDA that the driver supports.
std::string driver_cuda_version();

/// "13.0": the CUDA that this was built with.
std::string toolkit_cuda_version();

}  // namespace fhegpu::kernels
