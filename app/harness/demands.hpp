#pragma once

// What the usual algorithms ask of a GPU. The counts depend on the set alone, so that every backend
// and variant is held to the same ones.

#include "app/harness/result.hpp"

namespace fhegpu::ops {

/// FP64 multiply-adds of an FFT bootstrap, and a read of its key.
Demands bootstrap_demands(const Parameters& set, size_t batch);

/// Multiply-adds of digit bytes and key bytes, and a read of the key.
Demands keyswitch_demands(const Parameters& set, size_t batch);

}  // namespace fhegpu::ops
