#pragma once

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

/// What a correct stage's errors look like under the keys at hand. All are on the torus.
struct NoiseModel {
  double mean = 0;
  double predicted;
  double floor = 0;  ///< The least variance.
  double limit;
};

/// Reports the errors' variance, and throws WrongResult if it is past the limit by more than
/// sampling error allows.
void check_variance(std::span<const double> errors, const NoiseModel& model,
                    Inspection& inspection);

/// The same with a confidence interval, and it also throws on a bias or on a variance below the
/// floor.
void check_noise(std::span<const double> errors, const NoiseModel& model, Inspection& inspection);

}  // namespace fhegpu::ops
