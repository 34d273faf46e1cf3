#pragma once

// The estimate by which `fhegpu search` chooses the few candidates that are worth timing.

#include "app/harness/result.hpp"

namespace fhegpu::search {

/// Estimates the time of a keyswitch and a bootstrap. On a GPU, a bootstrap's is what the planner
/// predicts for the kernel that it would choose, with the user's tuning. The rest comes from
/// operation counts.
class CostModel {
 public:
  /// Prepares estimates for batches of `batch` ciphertexts. On a GPU it measures the ceilings that
  /// bound a keyswitch, which are the peak rates of the memory and of the int8 tensor cores.
  CostModel(const backends::Backend& backend, size_t batch);

  /// Returns the cost of a keyswitch and a bootstrap: the seconds for a batch on a GPU, or the
  /// multiply-adds for one ciphertext on the host.
  [[nodiscard]] double cost(const Parameters& set) const;

 private:
  size_t batch_;
  std::optional<backends::Planning> planning_;  ///< The host has none.
  std::map<backends::Resource, double> ceilings_;
};

}  // namespace fhegpu::search
