#pragma once

#include "kernels/pbs/plan.hpp"
#include "kernels/rotation/rotation.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/types/bundle_progress.hpp"

namespace fhegpu::kernels {

/// Writes the keybundles of some steps to the scratch, and returns a rotation that reads them in
/// place of the key. Its steps count from `first_step`.
Rotation with_bundles(Rotation rotation, u32 first_step, u32 steps, Scratch scratch,
                      StreamView stream);

// Each launches one chunk of a RotationPlan for its kernel, or one round of its relay.
void rotate_wide_classic(const Rotation& rotation, const RelayRound& round, StreamView stream);
void rotate_wide_multi_bit(const Rotation& rotation, const RelayRound& round, StreamView stream);
void rotate_narrow(const Rotation& rotation, const RotationPlan& plan, const RelayRound& round,
                   BundleProgress progress, StreamView stream);
void rotate_resident(const Rotation& rotation, const RotationPlan& plan, StreamView stream);
void rotate_staged(const Rotation& rotation, const RotationPlan& plan, Scratch scratch,
                   StreamView stream);

}  // namespace fhegpu::kernels
