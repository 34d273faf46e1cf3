#pragma once

#include <exception>

#include "kernels/core/bits.hpp"

namespace fhegpu::kernels::host {

/// The threads of a host context.
struct Threads {
  int count;

  /// Calls `body` with each index below `items`. A thread takes the next one when it is free, since
  /// cores may differ in speed. An exception would end the process if it left the OpenMP region, so
  /// it is thrown again after the loop.
  template <class Body>
  void for_each(size_t items, const Body& body) const {
    std::exception_ptr failure;
#pragma omp parallel for num_threads(count) schedule(dynamic) if (items > 1)
    for (size_t index = 0; index < items; ++index) {
      try {
        body(index);
      } catch (...) {
#pragma omp critical(fhegpu_host_failure)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

  /// The same for items too small to hand out singly: `body` gets the first and the end of each
  /// run.
  template <class Body>
  void for_each_run(size_t items, size_t run, const Body& body) const {
    for_each(ceil_div(items, run), [&](size_t index) {
      const size_t first = index * run;
      body(first, items - first < run ? items : first + run);
    });
  }
};

}  // namespace fhegpu::kernels::host
