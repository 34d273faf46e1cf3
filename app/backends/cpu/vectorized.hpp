#pragma once

#include "kernels/math/portable.hpp"

// Compiles a hot function, with all that it calls, a second time for processors with AVX2 and fused
// multiply-add. The loader picks one.
#if defined(__x86_64__) && !defined(__clang__)
#define FHEGPU_VECTORIZED __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define FHEGPU_VECTORIZED
#endif

namespace fhegpu::cpu {

/// The team that runs a ciphertext's phases.
struct OneThread {
  static constexpr kernels::Share share() { return {0, 1}; }
  static void sync() {}
};

}  // namespace fhegpu::cpu
