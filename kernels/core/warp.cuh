#pragma once

// Small helpers for the lanes of a warp and the shared memory of a thread block.

#include "kernels/core/complex.hpp"

namespace fhegpu::kernels {

/// Returns the thread block's dynamic shared memory as a T, aligned to 128 bytes.
template <class T>
FHEGPU_DEVICE T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
}

FHEGPU_DEVICE u32 lane() { return threadIdx.x % kWarpSize; }

/// Returns this warp's index in its thread block. The shuffle shows the compiler that all lanes
/// have the same value, so that it keeps what follows from it in uniform registers. The whole warp
/// calls this.
FHEGPU_DEVICE u32 uniform_warp_index() { return __shfl_sync(~0U, threadIdx.x / kWarpSize, 0); }

/// Swaps values between lanes 2i and 2i + 1. The whole warp must call this.
FHEGPU_DEVICE Complex from_neighbour(Complex value) {
  return {__shfl_xor_sync(~0U, value.re, 1), __shfl_xor_sync(~0U, value.im, 1)};
}

/// Negates `value` if the top bit of `sign` is set. It flips the sign bit with an integer
/// instruction, which leaves the FP64 pipe free.
FHEGPU_DEVICE double negated_if(double value, u32 sign) {
  return __hiloint2double(__double2hiint(value) ^ static_cast<int>(sign & 1U << 31),
                          __double2loint(value));
}

FHEGPU_DEVICE Complex negated_if(Complex value, u32 sign) {
  return {negated_if(value.re, sign), negated_if(value.im, sign)};
}

}  // namespace fhegpu::kernels
