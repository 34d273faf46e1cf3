#include "app/model/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/model/noise.hpp"
#include "app/model/security.hpp"

namespace fhegpu {
namespace {

std::optional<std::string> security_warning(const Parameters& set) {
  std::vector<std::string> shortfalls;
  const auto add = [&](const char* key, std::optional<double> bits) {
    if (!bits) return;
    shortfalls.push_back(std::isinf(*bits)
                             ? fmt::format("it has no {} noise", key)
                             : fmt::format("its {} noise is {:.2f} bits too small", key, *bits));
  };
  add("LWE", bits_below_curve(set.lwe_noise, set.lwe_dimension, set.small_modulus_bits()));
  add("GLWE", bits_below_curve(set.glwe_noise, set.large_dimension(), set.torus_bits));
  if (shortfalls.empty()) return {};
  return fmt::format(
      "{} is below TFHE-rs's curve for 132 bits of security: {}. That curve is a fit and no "
      "security estimate; for one, use the lattice estimator, github.com/malb/lattice-estimator",
      set.name, fmt::join(shortfalls, ", and "));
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
  const double real = set.boolean ? log2_gate_failure_probability(set) : predicted;
  if (real > kLog2FrequentFailure) {
    return {fmt::format("{} fails often: its values give a failure probability of 2^{:.1f}",
                        set.name, real)};
  }
  return {};
}

std::vector<std::string> warnings_about(const Parameters& set) {
  std::vector<std::string> warnings = failure_warnings(set);
  if (const auto security = security_warning(set)) warnings.insert(warnings.begin(), *security);
  return warnings;
}

}  // namespace fhegpu
