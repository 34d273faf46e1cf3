#include "app/harness/ceilings.hpp"

namespace fhegpu {

std::optional<Ceiling> Ceilings::nearest(const Work& work, double milliseconds) {
  Demands demands = work.demands;
  if (work.bytes > 0) demands[Resource::kMemory] = work.bytes;
  std::optional<Ceiling> found;
  for (const auto& [resource, amount] : demands) {
    if (!rates_.contains(resource)) rates_[resource] = device_.measure_ceiling(resource);
    const std::optional<double> rate = rates_[resource];
    if (!rate) continue;
    const double share = amount / milliseconds * 1e3 / *rate;
    if (!found || share > found->share) found = {resource, *rate, share};
  }
  return found;
}

}  // namespace fhegpu
