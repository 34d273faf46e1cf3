#pragma once

#include "kernels/core/companion_shapes.hpp"
#include "kernels/core/lookup_table.hpp"

namespace fhegpu::kernels {

/// A word of the GLWE that a squash rotates, whose table gives each message back.
FHEGPU_HOST_DEVICE u128 identity_table_word(const SquashShape& shape, u32 index) {
  const BootstrapShape& bootstrap = shape.bootstrap;
  if (index < bootstrap.large_dimension()) return 0;
  return table_coefficient(bootstrap.polynomial_size, 1U << (shape.plaintext_bits - 1),
                           index - bootstrap.large_dimension(),
                           [&](u128 message) { return message << (128 - shape.plaintext_bits); });
}

}  // namespace fhegpu::kernels
