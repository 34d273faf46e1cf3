#pragma once

#include <cstdint>

#include "app/model/words.hpp"

namespace fhegpu {

enum class Engine : std::uint8_t { kPhilox, kMrg32k3a };

/// Uniform is on (0, 1]; normal is standard; lognormal is its exponential.
enum class Distribution : std::uint8_t { kBits, kUniform, kNormal, kLognormal };

/// A request for plain random numbers, as cuRAND's device functions give them.
struct RandomNumbers {
  Engine engine;
  Distribution distribution;
  size_t value_bytes;  ///< 4 for floats and for bits, 8 for doubles.
  std::uint64_t seed;
  std::uint64_t skipped_draws;
  size_t count;
};

}  // namespace fhegpu
