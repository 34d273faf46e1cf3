#pragma once

#include "app/harness/operation.hpp"

namespace fhegpu {

/// The speed of a backend on the host, which a GPU's is shown beside.
class HostBaseline {
 public:
  /// Without a backend there is no baseline.
  explicit HostBaseline(Backend* backend) : backend_(backend) {}

  /// For the case or a smaller one. Empty if the keys are large, or if the backend cannot run it.
  std::optional<CpuBaseline> speed_of(const PlannedCase& planned, Seed seed,
                                      Inspection& inspection);

 private:
  [[nodiscard]] double measure_speed(const PlannedCase& planned, Seed seed) const;

  Backend* backend_;
  std::map<CaseId, double> speeds_;
};

}  // namespace fhegpu
