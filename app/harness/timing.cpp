#include "app/harness/timing.hpp"

#include <numeric>

#include "app/harness/statistics.hpp"

namespace fhegpu {
namespace {

bool is_done(const std::vector<double>& samples, const SamplingRule& rule) {
  if (samples.size() < rule.fewest) return false;
  if (samples.size() >= rule.most) return true;
  if (std::accumulate(samples.begin(), samples.end(), 0.0) >= rule.time_limit_ms) return true;
  // For normal samples the median's standard error is 0.93 interquartile ranges over sqrt(count).
  const double error = spread_of(samples) / std::sqrt(static_cast<double>(samples.size()));
  return samples.size() >= rule.enough && error <= rule.steady_error;
}

}  // namespace

Timing measure(const std::function<double()>& sample, const Device& device, Work work,
               const SamplingRule& rule) {
  double warmed_ms = 0;
  for (size_t runs = 0; warmed_ms < rule.warm_up_ms && runs < rule.most; ++runs)
    warmed_ms += sample();

  std::vector<double> samples;
  size_t throttled = 0;
  while (!is_done(samples, rule)) {
    samples.push_back(sample());
    throttled += device.throttled() ? 1 : 0;
  }
  return {.samples_ms = samples,
          .median_ms = quantile(samples, 0.5),
          .spread = spread_of(samples),
          .work = std::move(work),
          .scratch_bytes = 0,
          .throttled_samples = throttled};
}

}  // namespace fhegpu
