#pragma once

// The limits of some real GPUs, for testing the planners without them.

#include "kernels/core/device_limits.hpp"

namespace fhegpu::test {

inline constexpr size_t kGiB = size_t{1} << 30;

inline kernels::DeviceLimits card(std::string_view name) {
  return kernels::card_named(name).limits;
}

}  // namespace fhegpu::test
