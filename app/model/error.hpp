#pragma once

#include <stdexcept>

namespace fhegpu {

/// The user's options or files are wrong.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A device or backend is absent, has failed, or lacks the memory for what was asked.
struct BackendError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A working backend has no kernel for this operation, shape or variant.
struct Unsupported : BackendError {
  using BackendError::BackendError;
};

}  // namespace fhegpu
