#include "app/ops/noise_check.hpp"

#include <numeric>

#include <fmt/format.h>

#include "app/harness/statistics.hpp"

namespace fhegpu::ops {
namespace {

constexpr double kConfidence = 0.99;

NoiseResult measure(std::span<const double> errors, const NoiseModel& model) {
  const auto count = static_cast<double>(errors.size());
  double squares = 0;
  for (const double error : errors) squares += std::pow(error - model.mean, 2);
  return {.samples = errors.size(),
          .variance = squares / count,
          .predicted = model.predicted,
          .limit = model.limit,
          .detectable = model.limit * largest_chi_squared(errors.size()) / count};
}

void check_limit(const NoiseResult& noise) {
  if (noise.variance <= noise.detectable) return;
  throw WrongResult(
      {"output noise", fmt::format("the variance of {} outputs is 2^{:.2f}; the limit is 2^{:.2f}, "
                                   "or 2^{:.2f} with sampling error",
                                   noise.samples, std::log2(noise.variance), std::log2(noise.limit),
                                   std::log2(noise.detectable))});
}

}  // namespace

void check_variance(std::span<const double> errors, const NoiseModel& model,
                    Inspection& inspection) {
  const NoiseResult noise = measure(errors, model);
  inspection.report(noise);
  check_limit(noise);
}

void check_noise(std::span<const double> errors, const NoiseModel& model, Inspection& inspection) {
  const auto count = static_cast<double>(errors.size());
  const auto sampled = [&](double probability) {
    return chi_squared_quantile(errors.size(), probability) / count;
  };
  NoiseResult noise = measure(errors, model);
  noise.study = {.variance_low = noise.variance / sampled((1 + kConfidence) / 2),
                 .variance_high = noise.variance / sampled((1 - kConfidence) / 2),
                 .floor = model.floor,
                 .bias = std::accumulate(errors.begin(), errors.end(), 0.0) / count - model.mean};
  inspection.report(noise);

  const double bias = noise.study->bias;
  if (const double most = largest_deviations(1) * std::sqrt(model.limit / count);
      std::abs(bias) > most) {
    throw WrongResult(
        {"bias", fmt::format("the mean error is off by {:.3g}; chance allows {:.3g}", bias, most)});
  }
  check_limit(noise);
  if (noise.variance < model.floor * sampled(kFalseAlarmRate)) {
    throw WrongResult(
        {"too little noise",
         fmt::format("the variance of {} outputs is 2^{:.2f}; these keys give at least 2^{:.2f}",
                     noise.samples, std::log2(noise.variance), std::log2(model.floor))});
  }
}

}  // namespace fhegpu::ops
