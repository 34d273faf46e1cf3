#pragma once

// The model's terms in those of the library, for the two backends that are built on it.

#include "app/model/error.hpp"
#include "app/model/parameters.hpp"
#include "fhegpu/fhegpu.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu {

/// For the library's public interface.
fhegpu_parameter_set library_set(const Parameters& set);

/// For its internal headers.
kernels::ParameterSet kernel_set(const Parameters& set);

/// Runs `call`, turning the errors of either into the application's.
template <class Call>
auto translated(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    throw BackendError(error.what());
  } catch (const kernels::Failure& error) {
    throw BackendError(error.what());
  }
}

}  // namespace fhegpu
