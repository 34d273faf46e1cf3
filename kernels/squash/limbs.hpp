#pragma once

// The limbs with which doubles carry a bootstrap on the 128-bit torus.

#include "kernels/core/shapes.hpp"
#include "kernels/core/wide_words.hpp"

namespace fhegpu::kernels {

/// The widest exact limbs whose products with random digits stay 16 standard deviations from a
/// wrong rounding, and as many as leave the low limb more precise than TFHE-rs's pairs of doubles.
WideLimbs wide_limbs(const BootstrapShape& shape);

/// log2 of the chance that any product with an exact limb rounds wrongly in one bootstrap.
double log2_wrong_rounding(const BootstrapShape& shape, WideLimbs limbs);

}  // namespace fhegpu::kernels
