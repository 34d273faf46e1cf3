#include "kernels/squash/limbs.hpp"

#include <cmath>
#include <numbers>

#include "kernels/bootstrap/precision.hpp"
#include "kernels/core/error.hpp"

namespace fhegpu::kernels {
namespace {

/// The standard deviations of the FFT's error that fit in the half unit before a wrong rounding.
double margin(const BootstrapShape& shape, int limb_bits) {
  return 0.5 / std::ldexp(typical_product_error(shape), limb_bits);
}

}  // namespace

WideLimbs wide_limbs(const BootstrapShape& shape) {
  constexpr double kMargin = 16;
  // The low limb's products are right to 53 bits of their own. Below 53 exact bits, that is to 106
  // bits of the whole word, where a pair of doubles has 104.
  constexpr int kExactBits = 53;
  for (int bits = kExactBits; bits >= 4; --bits) {
    if (margin(shape, bits) >= kMargin) return {static_cast<u32>(ceil_div(kExactBits, bits)), bits};
  }
  throw NoKernel("squashing digits of ", shape.gadget.base_log, " bits are too wide for doubles");
}

double log2_wrong_rounding(const BootstrapShape& shape, WideLimbs limbs) {
  const double roundings = static_cast<double>(shape.steps()) * limbs.exact * shape.glwe_words();
  // This far out, both tails of a normal distribution are just below 2 pdf(z) / z.
  const double z = margin(shape, limbs.bits);
  return std::log2(roundings * std::sqrt(2 / std::numbers::pi) / z) -
         z * z / 2 * std::numbers::log2e;
}

}  // namespace fhegpu::kernels
