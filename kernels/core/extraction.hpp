#pragma once

#include "kernels/core/torus.hpp"

namespace fhegpu::kernels {

/// Word `index` of the LWE that encrypts coefficient `coefficient` of a GLWE, whose mask has
/// `mask_words` words.
template <class Word>
FHEGPU_HOST_DEVICE Word extracted_word(const Word* glwe, u32 polynomial_size, u32 mask_words,
                                       u32 coefficient, u32 index) {
  if (index == mask_words) return glwe[mask_words + coefficient];
  const u32 in_polynomial = index % polynomial_size;
  return negacyclic_at(glwe + index - in_polynomial, polynomial_size, coefficient - in_polynomial);
}

}  // namespace fhegpu::kernels
