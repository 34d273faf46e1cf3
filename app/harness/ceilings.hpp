#pragma once

#include "app/harness/result.hpp"

namespace fhegpu {

/// A device's ceilings, each measured when a case first needs it.
class Ceilings {
 public:
  explicit Ceilings(const Device& device) : device_(device) {}

  /// The ceiling that the work came nearest to. Empty if the device has none for it.
  std::optional<Ceiling> nearest(const Work& work, double milliseconds);

 private:
  const Device& device_;
  std::map<Resource, std::optional<double>> rates_;
};

}  // namespace fhegpu
