#include "kernels/pbs/precision.hpp"

#include <cmath>
#include <string>

#include "kernels/runtime/error.hpp"

namespace fhegpu::kernels {

double limb_product_error(const BootstrapShape& shape, Limbs limbs) {
  const double products = static_cast<double>(shape.rows()) * shape.terms() * shape.polynomial_size;
  const double largest_digit = std::ldexp(1.0, shape.gadget.base_log - 1);
  const double limb_deviation = std::ldexp(1.0, limbs.bits) / std::sqrt(12.0);
  // Each stage of three transforms, and each addition between them, adds a relative variance of at
  // most (2^-53)^2.
  const double roundings = 3.0 * exact_log2(shape.slots()) + shape.rows() + shape.terms() + 4;
  return 0x1p-53 * std::sqrt(roundings * products) * largest_digit * limb_deviation;
}

Limbs key_limbs(const BootstrapShape& shape, bool exact) {
  constexpr double kMargin = 16;
  if (!exact && shape.gadget.base_log <= kWidestFftDigit) return {};
  for (const u32 count : {2, 3, 4, 5, 6, 7, 8, 11, 16}) {
    if (exact && kMargin * limb_product_error(shape, Limbs::of(count)) <= 0.5) {
      return Limbs::of(count);
    }
  }
  throw NoKernel("bootstrap digits of " + std::to_string(shape.gadget.base_log) +
                 " bits are too wide for " + (exact ? "an exact product" : "an FFT") +
                 " in doubles");
}

}  // namespace fhegpu::kernels
