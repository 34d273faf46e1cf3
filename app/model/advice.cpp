#include "app/model/advice.hpp"

#include <fmt/format.h>

#include "app/model/noise.hpp"

namespace fhegpu {
namespace {

/// The least noise that TFHE-rs's fit takes to give 132 bits of security.
double secure_variance(const NoiseDistribution& noise, size_t dimension, int modulus_bits) {
  const auto d = static_cast<double>(dimension);
  const double unit_squared = std::ldexp(1.0, -2 * modulus_bits);
  if (std::holds_alternative<Gaussian>(noise)) {
    return 16 * unit_squared + std::exp2(5.31469187675068 - 0.0497829131652661 * d);
  }
  const auto bound = static_cast<int>(std::ceil(modulus_bits + 4.100671 - 0.025167785 * d));
  return std::exp2(4.44) * unit_squared + noise_variance(TUniform{bound}, modulus_bits);
}

bool is_insecure(const NoiseDistribution& noise, size_t dimension, int modulus_bits) {
  // TFHE-rs's own sets round their noise to as much as 2% below the fit.
  constexpr double kRounding = 0.97;
  return noise_variance(noise, modulus_bits) <
         kRounding * secure_variance(noise, dimension, modulus_bits);
}

}  // namespace

std::vector<std::string> failure_warnings(const Parameters& set) {
  // Declared figures are often rounded targets, so only a tenth of the exponent counts.
  constexpr double kDeclaredShare = 0.9;
  const double predicted = log2_failure_probability(set);
  if (set.log2_p_fail && predicted > kDeclaredShare * *set.log2_p_fail) {
    return {
        fmt::format("{} declares a failure probability of 2^{:.1f}, but its values give 2^{:.1f}",
                    set.name, *set.log2_p_fail, predicted)};
  }
  if (predicted > kLog2FrequentFailure) {
    return {fmt::format("{} fails often: its values give a failure probability of 2^{:.1f}",
                        set.name, predicted)};
  }
  return {};
}

std::vector<std::string> warnings_about(const Parameters& set) {
  std::vector<std::string> warnings = failure_warnings(set);
  const bool weak_lwe = is_insecure(set.lwe_noise, set.lwe_dimension, set.small_modulus_bits());
  if (weak_lwe || is_insecure(set.glwe_noise, set.large_dimension(), kWordBits)) {
    warnings.insert(
        warnings.begin(),
        fmt::format("{} is insecure by TFHE-rs's estimate: its {} noise is too small for 132 bits",
                    set.name, weak_lwe ? "LWE" : "GLWE"));
  }
  return warnings;
}

}  // namespace fhegpu
