#pragma once

// The model by which the planner predicts the time of an instance of the fixed-shape kernel without
// compiling it. config.hpp defines the kernel's terms.
//
// The model counts the work of one step on one multiprocessor: multiply-adds, accesses to shared
// memory, loads of the key, barriers and so on. A step's cycles are the sum of those counts, each
// times a weight. The counts follow from the kernel's code. The weights say how much of each kind
// of work is not hidden behind the others, and are a least-squares fit to timings on an H100. They
// count cycles of a multiprocessor, so they carry over to a card with other numbers of those or
// another clock. prediction.hpp adds what a card's FP64 and memory rates cost.

#include <array>

#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/core/device_limits.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

// These two estimate the registers that a thread has to spare in the product, and in the more
// demanding of the product and the transforms. A negative number means spills.
int spare_product_registers(const Config& config);
int spare_registers(const Config& config);

/// One part of a step's time.
struct CostTerm {
  const char* name;
  double weight;
  double count;

  [[nodiscard]] double cycles() const { return weight * count; }
};

using StepCost = std::array<CostTerm, 19>;

/// Returns the parts of a step's time on a multiprocessor that runs `blocks` blocks of an instance.
StepCost step_cost(const Config& config, u32 blocks);

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
