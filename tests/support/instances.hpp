#pragma once

// Parameter sets that reach given instances of the fixed-shape kernel: each built-in one, and
// random ones from all that the planner can list. The sets have only a few steps, so that they are
// quick to check.

#include "app/backends/planning.hpp"

namespace fhegpu::test {

struct Instance {
  Parameters set;
  std::string configuration;  ///< The variant that asks for the instance.
  size_t wave;                ///< The ciphertexts that the card rotates at once.
};

/// Returns one for each distinct configuration among the built-in tuning rows that the card can
/// run.
std::vector<Instance> built_in_instances(const backends::Planning& planning);

/// Returns a random shape with a random one of its configurations, however slow that is predicted
/// to be, or with settings that the planner would not list. It depends on `index` and the card
/// alone.
Instance random_instance(const backends::Planning& planning, size_t index);

}  // namespace fhegpu::test
