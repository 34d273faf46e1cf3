#include "app/search/cost_model.hpp"

#include "app/harness/demands.hpp"

namespace fhegpu::search {

CostModel::CostModel(const Backend& backend, size_t batch) : batch_(batch) {
  const std::optional<GpuDescription> gpu = backend.gpu();
  if (!gpu) return;
  multiprocessors_ = gpu->multiprocessors;
  for (const Resource resource :
       {Resource::kMemory, Resource::kFp64, Resource::kInt8, Resource::kInt32}) {
    if (const auto rate = backend.device().measure_ceiling(resource)) ceilings_[resource] = *rate;
  }
}

double CostModel::gpu_seconds(const Demands& demands) const {
  double slowest = 0;
  for (const auto& [resource, rate] : ceilings_) {
    if (demands.contains(resource)) slowest = std::max(slowest, demands.at(resource) / rate);
  }
  return slowest;
}

double CostModel::gpu_bootstrap_seconds(const Parameters& set, Product product) const {
  // One ciphertext's steps follow each other on one multiprocessor, however idle the others are.
  // Only keybundles can be formed elsewhere, which leaves as many classic steps.
  Parameters serial = set;
  serial.lwe_dimension = set.steps();
  serial.grouping_factor = 1;
  return std::max(gpu_seconds(ops::bootstrap_demands(set, batch_, product)),
                  gpu_seconds(ops::bootstrap_demands(serial, multiprocessors_, product)));
}

double CostModel::cost(const Parameters& set) const {
  if (multiprocessors_ == 0) {
    // Each thread works through its own ciphertexts, and reads the whole bootstrap key for each. A
    // byte from memory takes about as long as a multiply-add.
    const Demands bootstrap = ops::bootstrap_demands(set, 1, Product::kFft);
    return bootstrap.at(Resource::kFp64) + bootstrap.at(Resource::kMemory) +
           static_cast<double>(set.keyswitch_rows() * (set.lwe_dimension + 1));
  }
  return gpu_seconds(ops::keyswitch_demands(set, batch_)) +
         std::min(gpu_bootstrap_seconds(set, Product::kFft),
                  gpu_bootstrap_seconds(set, Product::kInteger));
}

}  // namespace fhegpu::search
