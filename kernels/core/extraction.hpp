#pragma once

#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

/// Word `index` of the LWE that encrypts coefficient `coefficient` of a GLWE, whose mask has
/// `mask_words` words.
template <class Words>
FHEGPU_HOST_DEVICE auto extracted_word(Words glwe, u32 polynomial_size, u32 mask_words,
                                       u32 coefficient, u32 index) {
  if (index == mask_words) return glwe[mask_words + coefficient];
  const u32 in_polynomial = index % polynomial_size;
  const auto word = glwe[index - in_polynomial + (coefficient - in_polynomial) % polynomial_size];
  return in_polynomial > coefficient ? -word : word;
}

}  // namespace fhegpu::kernels
