#pragma once

#include "kernels/core/shapes.hpp"

namespace fhegpu::kernels {

/// What the modulus switch makes of a batch: for each ciphertext the power of X of every term of
/// every step, then that of the body.
struct Degrees {
  u32* values = nullptr;
  u32 terms = 0;
  u32 stride = 0;

  Degrees() = default;
  Degrees(u32* array, const BootstrapShape& shape)
      : values(array), terms(shape.terms()), stride(per_ciphertext(shape)) {}

  static constexpr u32 per_ciphertext(const BootstrapShape& shape) {
    return shape.steps() * shape.terms() + 1;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE u32* of_step(size_t ciphertext, u32 step) const {
    return values + ciphertext * stride + step * terms;
  }
  /// The same steps' degrees from step `first` on, without the bodies'.
  [[nodiscard]] Degrees from_step(u32 first) const {
    Degrees rest = *this;
    rest.values = of_step(0, first);
    return rest;
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE u32& of_body(size_t ciphertext) const {
    return values[ciphertext * stride + stride - 1];
  }
};

}  // namespace fhegpu::kernels
