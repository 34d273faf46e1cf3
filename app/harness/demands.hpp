#pragma once

// What the usual algorithms ask of a GPU. The counts depend on the set alone, so that every backend
// is held to the same ones.

#include "app/harness/result.hpp"

namespace fhegpu::ops {

/// The multiply-adds of an integer bootstrap or else of an FFT one, and a read of its key.
Demands bootstrap_demands(const Parameters& set, size_t batch, Product product);

/// Multiply-adds of digit bytes and key bytes, and a read of the key.
Demands keyswitch_demands(const Parameters& set, size_t batch);
Demands packing_demands(const Packing& packing, size_t input_dimension, size_t batch);

}  // namespace fhegpu::ops
