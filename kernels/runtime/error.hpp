#pragma once

#include <stdexcept>
#include <string>

namespace fhegpu::kernels {

/// The device failed, or cannot do what was asked.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// No kernel, or not the one asked for, can run this shape on this device.
struct NoKernel : DeviceError {
  using DeviceError::DeviceError;
};

}  // namespace fhegpu::kernels
