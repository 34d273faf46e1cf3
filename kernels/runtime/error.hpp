#pragma once

#include <stdexcept>
#include <string>

namespace fhegpu::kernels {

/// A CUDA call failed.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// No kernel, or not the one asked for, can run this shape on this device.
struct NoKernel : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace fhegpu::kernels
