#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// How far a running kernel has got with writing keybundles.
struct BundleProgress {
  /// For each step, the warps that have written their share. Null if there is nothing to wait for.
  u32* finished_warps = nullptr;
  u32 warps_per_step = 0;
};

}  // namespace fhegpu::kernels
