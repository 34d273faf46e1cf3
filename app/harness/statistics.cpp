#include "app/harness/statistics.hpp"

#include <algorithm>

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>

namespace fhegpu {

double largest_deviations(size_t count) {
  const double tail = kFalseAlarmRate / 2 / static_cast<double>(count);
  return boost::math::quantile(boost::math::complement(boost::math::normal(), tail));
}

double largest_chi_squared(size_t degrees_of_freedom) {
  return chi_squared_quantile(degrees_of_freedom, 1 - kFalseAlarmRate);
}

double chi_squared_quantile(size_t degrees_of_freedom, double probability) {
  return boost::math::quantile(boost::math::chi_squared(static_cast<double>(degrees_of_freedom)),
                               probability);
}

double quantile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  const double position = fraction * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<size_t>(position);
  const size_t above = std::min(below + 1, samples.size() - 1);
  return std::lerp(samples[below], samples[above], position - static_cast<double>(below));
}

}  // namespace fhegpu
