#pragma once

// Each kernel's launch shape and scratch for a run of ciphertexts. Which kernel is for plan.cpp.

#include <optional>

#include "kernels/pbs/plan.hpp"

namespace fhegpu::kernels {

struct RotationProblem {
  BootstrapShape shape;
  Limbs limbs;
  size_t count;
  DeviceLimits device;
};

/// The blocks that stream the keybundles of one launch of a narrow kernel, for `count` ciphertexts.
u32 streaming_blocks(const RotationPlan& plan, u32 count);

// Each is empty if the kernel cannot run the shape on the device.
std::optional<RotationPlan> plan_wide(const RotationProblem& problem);
std::optional<RotationPlan> plan_narrow(const RotationProblem& problem);
std::optional<RotationPlan> plan_narrow_cluster(const RotationProblem& problem);
std::optional<RotationPlan> plan_resident(const RotationProblem& problem);
std::optional<RotationPlan> plan_resident_bundled(const RotationProblem& problem);
std::optional<RotationPlan> plan_staged(const RotationProblem& problem);

}  // namespace fhegpu::kernels
