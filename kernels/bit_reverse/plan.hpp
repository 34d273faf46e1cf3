#pragma once

#include "kernels/math/portable.hpp"

namespace fhegpu::kernels {

/// `batch` arrays of `length` elements, one after another.
struct BitReversal {
  const void* input;
  void* output;  ///< The same as `input`, or apart from it.
  size_t length;
  size_t element_bytes;
  size_t batch = 1;
};

struct BitReversalPlan {
  int log_length;
  size_t bytes;
};

/// Throws std::invalid_argument for a length that is no power of two, an element size with no
/// kernel, a size past 2^63 bytes, or buffers that partly overlap.
BitReversalPlan plan_bit_reversal(const BitReversal& reversal);

}  // namespace fhegpu::kernels
