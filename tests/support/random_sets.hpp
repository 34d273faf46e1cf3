#pragma once

#include <functional>

#include "app/model/conventions.hpp"

namespace fhegpu::test {

/// One end of the valid range of a field.
struct Extreme {
  std::string name;
  std::function<void(Parameters&)> impose;
};

const std::vector<Extreme>& extremes();

/// A valid set that depends on `index` alone. Consecutive sets take each of the extremes in turn,
/// and their other fields often lie at an end too. Keys are as small as that extreme allows, or up
/// to kLargestKeyBytes in a few sets.
Parameters random_set(size_t index);

/// A set with small keys that rarely fails to decrypt, on that torus and under those conventions.
Parameters random_small_set(size_t index, int torus_bits, const Conventions& conventions = {});

Conventions random_conventions(size_t index);

inline constexpr size_t kLargestKeyBytes = size_t{64} << 20;

inline size_t key_bytes(const Parameters& set) {
  return set.bootstrap_key_bytes() + set.keyswitch_key_bytes();
}

}  // namespace fhegpu::test
