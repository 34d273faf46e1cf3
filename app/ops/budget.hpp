#pragma once

// Bounds on the reference's work for one case. Past them a check takes a sample, and says so.

#include <algorithm>

#include <fmt/format.h>

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

/// Key bytes that the reference makes again: all of every set up to N = 4096.
inline constexpr size_t kReferenceKeyBytes = size_t{320} << 20;

/// Ciphertexts that the reference keyswitches: 4096 of them at N = 2048.
inline size_t keyswitch_budget(const Parameters& set) {
  constexpr size_t kMultiplications = size_t{40} << 30;
  return std::max<size_t>(2, kMultiplications / (set.keyswitch_rows() * (set.lwe_dimension + 1)));
}

inline void note_sample(Inspection& inspection, size_t sampled, size_t all, std::string_view what) {
  if (sampled < all) inspection.note(fmt::format("sampled {} of {} {}", sampled, all, what));
}

}  // namespace fhegpu::ops
