#pragma once

// The library's errors. Its C interface turns each into the status code of the same meaning.

#include <sstream>
#include <stdexcept>
#include <string>

namespace fhegpu::kernels {

/// Its message is its arguments, written one after another.
struct Failure : std::runtime_error {
  template <class... Parts>
  explicit Failure(const char* start, const Parts&... rest)
      : std::runtime_error((std::ostringstream(start, std::ios::ate) << ... << rest).str()) {}
};

/// The caller made a mistake.
struct InvalidArgument : Failure {
  using Failure::Failure;
};

/// No kernel, or not the one asked for, can run this shape on this device.
struct NoKernel : Failure {
  using Failure::Failure;
};

struct OutOfMemory : Failure {
  using Failure::Failure;
};

}  // namespace fhegpu::kernels
