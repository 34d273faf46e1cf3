#pragma once

// The structs that the library's interface and that of plugins share.

#include "app/model/companions.hpp"
#include "fhegpu/plugin.h"

namespace fhegpu {

template <class Number>
std::uint32_t narrow(Number value) {
  return static_cast<std::uint32_t>(value);
}

inline fhegpu_drift interface_struct(const Drift& drift) {
  return {narrow(drift.zeros), drift.bound, drift.sigma_factor, drift.input_variance};
}

inline fhegpu_packing interface_struct(const Packing& packing) {
  return {.glwe_dimension = narrow(packing.glwe_dimension),
          .polynomial_size = narrow(packing.polynomial_size),
          .base_log = narrow(packing.decomposition.base_log),
          .levels = narrow(packing.decomposition.levels),
          .lwes_per_glwe = narrow(packing.lwes_per_glwe),
          .storage_bits = narrow(packing.storage_bits)};
}

}  // namespace fhegpu
