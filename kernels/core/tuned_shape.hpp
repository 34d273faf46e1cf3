#pragma once

// The sizes of the kernels that are tuned for k = 1 and N = 2048, which the planner needs too.

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::tuned {

inline constexpr u32 kGlweSize = 2;
inline constexpr u32 kPolynomialSize = 2048;
inline constexpr u32 kSlots = kPolynomialSize / 2;

/// The ciphertexts in a block of the wide kernels.
inline constexpr u32 kWideCiphertexts = 4;

/// Tensor cores form the keybundles of keys with this grouping and one level, for this many
/// ciphertexts at a time.
inline constexpr u32 kGrouping = 4;
inline constexpr u32 kBundledCiphertexts = 8;

/// No tuned kernel takes more.
inline constexpr size_t kSharedBytes = size_t{222} * 1024;

}  // namespace fhegpu::kernels::tuned
