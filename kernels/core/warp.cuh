#pragma once

// What a lane knows and does for itself, whatever its warp is at.

#include "kernels/core/complex.hpp"

namespace fhegpu::kernels {

FHEGPU_DEVICE u32 lane() { return threadIdx.x % kWarpSize; }

FHEGPU_DEVICE Complex from_neighbour(Complex value) {
  return {__shfl_xor_sync(~0U, value.re, 1), __shfl_xor_sync(~0U, value.im, 1)};
}

/// Negates `value` if the top bit of `sign` is set. In integers, which leaves the FP64 pipe alone.
FHEGPU_DEVICE double negated_if(double value, u32 sign) {
  return __hiloint2double(__double2hiint(value) ^ static_cast<int>(sign & 1U << 31),
                          __double2loint(value));
}

FHEGPU_DEVICE Complex negated_if(Complex value, u32 sign) {
  return {negated_if(value.re, sign), negated_if(value.im, sign)};
}

}  // namespace fhegpu::kernels
