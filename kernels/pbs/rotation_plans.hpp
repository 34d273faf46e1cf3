#pragma once

// Each kernel's launch shape and scratch for a batch. Which kernel is for plan.cpp.

#include <optional>

#include "kernels/pbs/plan.hpp"

namespace fhegpu::kernels {

struct RotationProblem {
  BootstrapShape shape;
  Limbs limbs;
  size_t count;
  DeviceLimits device;
};

// Each is empty if the kernel cannot run the shape on the device.
std::optional<RotationPlan> plan_wide(const RotationProblem& problem);
std::optional<RotationPlan> plan_narrow(const RotationProblem& problem);
std::optional<RotationPlan> plan_narrow_cluster(const RotationProblem& problem);
std::optional<RotationPlan> plan_resident(const RotationProblem& problem);
std::optional<RotationPlan> plan_resident_bundled(const RotationProblem& problem);
std::optional<RotationPlan> plan_staged(const RotationProblem& problem);

}  // namespace fhegpu::kernels
