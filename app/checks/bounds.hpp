#pragma once

// How far values with noise, or with the errors of an inexact product, may lie from exact ones.

#include "app/model/noise.hpp"

namespace fhegpu::ops {

/// For every one of `count` coefficients of one external product.
Word step_tolerance(const Parameters& set, Product product, size_t count);
/// The same in turns, for a squashing_set().
double wide_step_tolerance(const Parameters& set, Product product, size_t count);

/// For every one of `count` coefficients of a keybundle that was formed as spectra.
Word fourier_bundle_tolerance(const Parameters& set, size_t count);

/// The distance within which all of `count` errors of this variance lie; half a turn at most.
Word tolerance_for(double variance, size_t count);

/// The same, or nothing if `count` uniformly random errors would more likely pass it than not.
std::optional<Word> useful_tolerance(double variance, size_t count);

}  // namespace fhegpu::ops
