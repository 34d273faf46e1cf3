#pragma once

// The sizes of the kernels that are tuned for k = 1 and N = 2048, which the planner needs too.

#include "kernels/math/portable.hpp"

namespace fhegpu::kernels::tuned {

inline constexpr u32 kGlweSize = 2;
inline constexpr u32 kPolynomialSize = 2048;
inline constexpr u32 kSlots = kPolynomialSize / 2;

/// The narrow kernel keeps a degree for each in shared memory.
inline constexpr u32 kMostSteps = 16384;

/// The most ciphertexts in a block of the wide kernels.
inline constexpr u32 kWideCiphertexts = 4;
inline constexpr u32 kWideGrouping = 4;

/// No tuned kernel takes more.
inline constexpr size_t kSharedBytes = size_t{222} * 1024;

}  // namespace fhegpu::kernels::tuned
