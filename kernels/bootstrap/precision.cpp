#include "kernels/bootstrap/precision.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels {
namespace {

/// The products of a digit and a key word that are summed in one coefficient of one step.
double products_per_step(const BootstrapShape& shape) {
  return static_cast<double>(shape.rows()) * shape.terms() * shape.polynomial_size;
}

/// Each stage of three transforms, and each addition between them, adds a relative variance of at
/// most (2^-53)^2.
double relative_fft_variance(const BootstrapShape& shape) {
  return 0x1p-106 * (3.0 * exact_log2(shape.slots()) + shape.rows() + shape.terms() + 4);
}

}  // namespace

double limb_product_error(const BootstrapShape& shape, Limbs limbs) {
  const double largest_digit = std::ldexp(1.0, shape.gadget.base_log - 1);
  const double limb_deviation = std::ldexp(1.0, limbs.bits) / std::sqrt(12.0);
  return std::sqrt(relative_fft_variance(shape) * products_per_step(shape)) * largest_digit *
         limb_deviation;
}

Limbs key_limbs(const BootstrapShape& shape, bool exact) {
  constexpr double kMargin = 16;
  if (!exact && shape.gadget.base_log <= kWidestFftDigit) return {};
  for (const u32 count : {2, 3, 4, 5, 6, 7, 8, 11, 16}) {
    if (exact && kMargin * limb_product_error(shape, Limbs::of(count)) <= 0.5) {
      return Limbs::of(count);
    }
  }
  throw NoKernel("bootstrap digits of ", shape.gadget.base_log, " bits are too wide for ",
                 exact ? "an exact product" : "an FFT", " in doubles");
}

// All variances are those of an output's phase, on the torus, under a key with as many ones as
// zeros.
bool fft_can_carry(const ParameterSet& set) {
  const BootstrapShape& shape = set.bootstrap;
  if (shape.gadget.base_log > kWidestFftDigit) return false;
  const double steps = shape.steps();
  const double key_gain = 1 + shape.large_dimension() / 2.0;
  const double digit_squares =
      products_per_step(shape) * std::ldexp(1.0, 2 * shape.gadget.base_log) / 12;

  // A classic step's rounding reaches the phase only if its key bit is set.
  const double rounding =
      (shape.multi_bit() ? 1 : 0.5) * key_gain * std::ldexp(1.0, -2 * shape.gadget.bits()) / 12;
  const double own_noise =
      steps * (digit_squares * std::pow(set.glwe_noise_deviation, 2) + rounding);

  // A stage rounds twice, and a rounding has on average 0.18 of the variance that bounds a stage.
  constexpr double kMeanShareOfBound = 2 * 0.18;
  const double fft_per_step =
      kMeanShareOfBound * relative_fft_variance(shape) * digit_squares / 12 * key_gain;
  // The first step multiplies a lookup table. Its digits fill one polynomial with up to three times
  // the usual variance, at low frequencies, where a binary key amplifies errors N / 6 times more.
  const double first_step_gain = 3.0 / shape.glwe_size * shape.polynomial_size / 6;
  const double fft_noise = (steps + first_step_gain) * fft_per_step;
  if (fft_noise <= own_noise) return true;

  // An output must stay within half a plaintext step. That first error is also a product of only a
  // few random values, so under one key in 10^9 it is 5 times as large, and must not wrap around.
  constexpr double kSafeDeviations = 8;
  const double distance = std::min(std::ldexp(1.0, -set.plaintext_bits - 1), 0.25 / 5);
  return kSafeDeviations * std::sqrt(fft_noise + own_noise) <= distance;
}

}  // namespace fhegpu::kernels
