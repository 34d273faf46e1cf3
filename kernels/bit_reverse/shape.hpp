#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// `count` arrays of 2^log_size elements, one after another.
struct BitReversalShape {
  int log_size;
  size_t element_bytes;  ///< 4, 8, 16, 32 or 48.
  size_t count;

  [[nodiscard]] constexpr size_t bytes() const { return count * element_bytes << log_size; }
};

}  // namespace fhegpu::kernels
