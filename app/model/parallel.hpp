#pragma once

#include <exception>

#include "app/model/words.hpp"

namespace fhegpu {

/// Calls `body` with each index below `count`, on all of the host's threads. An exception that left
/// an OpenMP region would end the process, so one of them is thrown again after the loop.
template <class Body>
void parallel_for(size_t count, const Body& body) {
  std::exception_ptr failure;
#pragma omp parallel for
  for (size_t index = 0; index < count; ++index) {
    try {
      body(index);
    } catch (...) {
#pragma omp critical(fhegpu_parallel_for)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fhegpu
