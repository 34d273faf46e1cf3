#pragma once

#include "kernels/math/rotation.hpp"
#include "kernels/pbs/plan.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

// Each launches one chunk of a RotationPlan for its kernel.
void rotate_wide_classic(const Rotation& rotation, const RotationPlan& plan, StreamView stream);
void rotate_wide_multi_bit(const Rotation& rotation, StreamView stream);
void rotate_narrow(const Rotation& rotation, const RotationPlan& plan, StreamView stream);
void rotate_resident(const Rotation& rotation, const RotationPlan& plan, StreamView stream);
void rotate_staged(const Rotation& rotation, const RotationPlan& plan, Scratch scratch,
                   StreamView stream);

}  // namespace fhegpu::kernels
