// Noise figures are rounded on a logarithmic scale, to a whole number of steps per bit (per factor
// of two).

#include "app/harness/secrecy.hpp"

#include <cmath>
#include <regex>
#include <utility>

#include <fmt/format.h>
#include <sys/resource.h>

#include "app/noise/formulas.hpp"

namespace fhegpu::harness {
namespace {

/// Predicted figures are rounded to a tenth of a bit, which is 7% of a variance. That hides the
/// weight (the number of ones) of a key, which for 900 bits varies by only 3%.
constexpr double kModelStepsPerBit = 10;
/// `compare` tests measured variances against each other, so they are rounded only to 0.7%. That is
/// less than the sampling error of the 16,000 samples that `noise` takes at most by default.
constexpr double kMeasuredStepsPerBit = 100;

enum class Towards : std::uint8_t { kNearest, kUp, kDown };

/// Rounds log2 |value| to a multiple of 1 / steps_per_bit, and keeps the value's sign.
double rounded(double value, double steps_per_bit, Towards towards = Towards::kNearest) {
  const double steps = std::log2(std::abs(value)) * steps_per_bit;
  const double whole = towards == Towards::kUp     ? std::ceil(steps)
                       : towards == Towards::kDown ? std::floor(steps)
                                                   : std::round(steps);
  return std::copysign(std::exp2(whole / steps_per_bit), value);
}

void round_figures(NoiseResult& noise) {
  // The threshold moves away from the measurement, so that the two still explain the verdict.
  const Towards away = noise.variance <= noise.detectable ? Towards::kUp : Towards::kDown;
  noise.detectable = rounded(noise.detectable, kModelStepsPerBit, away);
  noise.limit = rounded(noise.limit, kModelStepsPerBit, away);
  noise.predicted = rounded(noise.predicted, kModelStepsPerBit);

  const double exact = std::exchange(noise.variance, rounded(noise.variance, kMeasuredStepsPerBit));
  if (!noise.study) return;
  // The interval's ends are known multiples of the variance, so they are scaled with it. If each
  // were rounded by itself, the three together would tell the exact variance more closely.
  const double factor = exact > 0 ? noise.variance / exact : 1;
  noise.study->variance_low *= factor;
  noise.study->variance_high *= factor;
  noise.study->floor = rounded(noise.study->floor, kModelStepsPerBit, Towards::kDown);
  if (std::optional<double>& log2_p_fail = noise.study->log2_p_fail) {
    // This exponent is inversely proportional to a variance, and so is rounded like one.
    *log2_p_fail = rounded(*log2_p_fail, kMeasuredStepsPerBit);
  }
  noise.study->bias = rounded(noise.study->bias, kModelStepsPerBit);
}

/// Rounds the figures that checks have written into a sentence. A power of two keeps one decimal of
/// its exponent, and any other fraction two significant digits.
void round_figures(std::string& text) {
  static const std::regex figure(R"((2\^| )(-?\d+\.\d\d+(e[-+]\d+)?)\b)");
  std::string result;
  std::string rest = text;
  for (std::smatch match; std::regex_search(rest, match, figure); rest = match.suffix().str()) {
    const double value = std::stod(match[2]);
    result += match.prefix().str();
    result += match[1] == " " ? fmt::format(" {:.2g}", value) : fmt::format("2^{:.1f}", value);
  }
  text = result + rest;
}

}  // namespace

CaseResult without_key_material(CaseResult result) {
  if (result.diff) {
    result.diff->withhold_phases();
    round_figures(result.diff->summary);
    round_figures(result.reason);
  }
  for (std::string& note : result.notes) round_figures(note);
  if (result.noise) round_figures(*result.noise);
  return result;
}

std::optional<std::string> why_ciphertexts_are_unsafe(const KeyMaterial& keys) {
  const Parameters& set = keys.parameters();
  // A black box gets tables that are encrypted without noise, and draws the noise of its keys from
  // a seed of 64 bits with a generator of its own.
  if (keys.backend().black_box) return "those of a black box could be solved for the secret keys";
  // Such a plugin gets inputs whose phases after the modulus switch are known almost exactly.
  if (set.declared.constant_tables)
    return "the inputs for constant tables could be solved for the secret keys";
  const auto is_noiseless = [](const NoiseDistribution& noise, int modulus_bits) {
    return noise::noise_variance(noise, modulus_bits) <= std::ldexp(1.0, -2 * modulus_bits);
  };
  if (is_noiseless(set.lwe_noise, set.small_modulus_bits()) ||
      is_noiseless(set.glwe_noise, set.torus_bits)) {
    return "ciphertexts with next to no noise could be solved for the secret keys";
  }
  return {};
}

void forbid_core_files() {
  const rlimit none{.rlim_cur = 0, .rlim_max = 0};
  setrlimit(RLIMIT_CORE, &none);
}

}  // namespace fhegpu::harness
