#pragma once

// The plan of a batch on the fixed-shape kernel (kernel.cuh): which instance runs it, and in which
// chunks.

#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/bootstrap/schedule.hpp"
#include "kernels/bootstrap/tuning.hpp"

namespace fhegpu::kernels::bootstrap {

namespace fixed_shape {

/// Returns the instance that has these settings for a shape.
constexpr Config config_of(const StepShape& shape, Arithmetic arithmetic,
                           const Settings& settings) {
  const bool multi_bit = shape.grouping_factor > 1;
  return {settings,
          {.transform = arithmetic == Arithmetic::kInteger ? Transform::kNtt : Transform::kFft,
           .glwe_size = shape.glwe_dimension + 1,
           .polynomial_size = shape.polynomial_size,
           .levels = shape.levels,
           .terms = multi_bit && settings.reads_bundles == 0 ? 1U << shape.grouping_factor : 1,
           .multi_bit = multi_bit,
           .word_bytes = shape.word_bytes,
           .digit_bytes = shape.digit_bytes,
           .moduli = shape.key_parts}};
}

Config config_of(const RotationProblem& problem, const Settings& settings);

/// Returns whether the library was built with this instance, so that it needs no NVRTC.
bool is_built_in(const Config& config);

}  // namespace fixed_shape

/// A plan for the fixed-shape kernel. The key's form selects the transform.
struct FixedPlan {
  Schedule schedule;
  fixed_shape::Config config;
  /// The bytes of all of one ciphertext's keybundles, if another kernel writes them first; else 0.
  size_t bundle_bytes;
  /// The instance's machine code, which fixed_shape::kernel_of() gives once the plan is chosen.
  const void* kernel = nullptr;

  // planner.hpp describes these three.
  static std::vector<Settings> search_space(const RotationProblem& problem);
  static double predict(const RotationProblem& problem, const Settings& settings);
  static FixedPlan of(const RotationProblem& problem, const Settings& settings);

  /// Returns the rule that keeps the kernel from running with these settings, or null if none does.
  /// The settings need not be in the search space.
  static const char* broken_rule(const RotationProblem& problem, const Settings& settings);
  /// Returns the reason for an empty search space.
  static const char* why_no_instance(const RotationProblem& problem);

  /// Returns the blocks that the busiest multiprocessor runs at once in a batch of `count`.
  static u32 busiest_blocks(const Settings& settings, const DeviceLimits& device, size_t count);

  /// Takes the array for the keybundles of `count` ciphertexts from the scratch.
  std::byte* take_arrays(size_t count, Scratch& scratch) const {
    return scratch.take<std::byte>(count * bundle_bytes);
  }
};

}  // namespace fhegpu::kernels::bootstrap
