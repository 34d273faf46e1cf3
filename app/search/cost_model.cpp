#include "app/search/cost_model.hpp"

#include <cmath>

#include "app/harness/timing.hpp"

namespace fhegpu::search {

CostModel::CostModel(const backends::Backend& backend, size_t batch)
    : batch_(batch), planning_(backend.planning()) {
  if (!planning_) return;
  for (const backends::Resource resource :
       {backends::Resource::kMemory, backends::Resource::kInt8}) {
    if (const auto rate = backend.device().measure_ceiling(resource)) ceilings_[resource] = *rate;
  }
}

double CostModel::cost(const Parameters& set) const {
  if (!planning_) {
    // Each thread works through its own ciphertexts, and reads the whole bootstrap key for each. A
    // byte from memory takes about as long as a multiply-add.
    const harness::Demands bootstrap = harness::bootstrap_demands(set, 1, noise::Product::kFft);
    return bootstrap.at(backends::Resource::kFp64) + bootstrap.at(backends::Resource::kMemory) +
           static_cast<double>(set.keyswitch_rows() * (set.lwe_dimension + 1));
  }
  // A keyswitch takes as long as its busiest resource needs at its ceiling, as in a roofline model.
  const harness::Demands demands = harness::keyswitch_demands(set, batch_);
  double keyswitch = 0;
  for (const auto& [resource, rate] : ceilings_) {
    keyswitch = std::max(keyswitch, demands.at(resource) / rate);
  }
  try {
    return keyswitch + planning_->predicted_ms(set, batch_) / 1e3;
  } catch (const BackendError&) {
    return INFINITY;  // No kernel can run the set.
  }
}

}  // namespace fhegpu::search
