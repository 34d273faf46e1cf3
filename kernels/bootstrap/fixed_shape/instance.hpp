#pragma once

#include "kernels/bootstrap/fixed_shape/config.hpp"

namespace fhegpu::kernels::fixed {

/// The batches that an instance is tuned for.
enum class Role : u8 {
  kWide,     ///< Large ones. Ciphertexts share each load of the key.
  kNarrow,   ///< Small ones. A ciphertext has a block.
  kCluster,  ///< The smallest. A ciphertext has a cluster.
};

/// One kernel that is built. The tables of them are tuning data: none decides a result.
struct Instance {
  Role role;
  /// What a step takes on an H100 that is full of its blocks. Only ratios of these times matter.
  double step_microseconds;
  Config config;
  /// A step's time with twice `blocks_per_multiprocessor` running at once, or 0 if that is not
  /// used.
  double doubled_step_microseconds = 0;
};

// The shapes of the tables, for a transform, k + 1, N and the levels.

constexpr Shape classic(Transform transform, u32 glwe_size, u32 size, u32 levels) {
  return {transform, glwe_size, size, levels};
}

constexpr Shape classic32(Transform transform, u32 glwe_size, u32 size, u32 levels) {
  return {transform, glwe_size, size, levels, 1, /*reads_bundles=*/false, WordWidth::k32};
}

constexpr Shape grouped(u32 grouping, Transform transform, u32 glwe_size, u32 size, u32 levels) {
  return {transform, glwe_size, size, levels, 1U << grouping};
}

/// For any grouping factor, since the keybundles are written first.
constexpr Shape bundled(Transform transform, u32 glwe_size, u32 size, u32 levels) {
  return {transform, glwe_size, size, levels, 1, /*reads_bundles=*/true};
}

}  // namespace fhegpu::kernels::fixed
