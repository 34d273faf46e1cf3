#pragma once

#include "kernels/bootstrap/precision.hpp"
#include "kernels/bootstrap/tuning.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/core/tuned_shape.hpp"

namespace fhegpu::kernels {

/// What a variant is asked to plan.
struct RotationProblem {
  BootstrapShape shape;
  KeyForm key;
  size_t count;
  DeviceLimits device;

  [[nodiscard]] const Tuning& tuning() const { return tuning_for(device); }

  /// The complex values of one ciphertext's keybundle for one step.
  [[nodiscard]] size_t bundle_values() const {
    return FourierGgsws::key(nullptr, shape, key).ggsw_size();
  }

  /// Whether it has the shape of the wide and the narrow kernels, and the GPU that they are built
  /// for, with its clusters and bulk copies.
  [[nodiscard]] bool suits_tuned_kernels() const {
    return shape.glwe_size == tuned::kGlweSize && shape.polynomial_size == tuned::kPolynomialSize &&
           device.compute_capability == 90 && device.shared_bytes_per_block >= tuned::kSharedBytes;
  }
};

/// Whether the wide and the narrow kernels form this shape's keybundles on the tensor cores.
constexpr bool tensor_cores_bundle(const BootstrapShape& shape) {
  return shape.grouping == tuned::kGrouping && half_words_suffice(shape);
}

}  // namespace fhegpu::kernels
