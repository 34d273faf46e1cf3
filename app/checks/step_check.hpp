#pragma once

// The check of one step of a blind rotation, which the backend runs by itself, and the search for
// the cause if it is wrong. A step may use an FFT, so it is compared within a bound from
// bounds.hpp.

#include "app/checks/inputs.hpp"
#include "app/harness/inspection.hpp"
#include "app/model/conventions.hpp"

namespace fhegpu::checks {

/// Says which step of a blind rotation to run by itself, and how to judge it.
struct StepCheck {
  SharedKeys keys;
  size_t step;             ///< The step's index, which selects its part of the bootstrap key.
  size_t batch;            ///< The ciphertexts that the backend runs.
  noise::Product product;  ///< The backend's kind of product, which decides the tolerance.
  size_t compared;         ///< The most ciphertexts that are compared.
  /// Whether a note is to say what precision the step showed, if the plugin declares one.
  bool reports_precision = false;
};

/// Runs one step (CMUX) of the blind rotation on random accumulators, and compares every
/// coefficient with the exact external product: within a derived bound, or word for word if the
/// backend's product is exact. Returns false if the backend cannot run a step alone.
///
/// This catches a wrong gadget decomposition or rotation, and an FFT that has lost precision but
/// still decrypts. A whole inexact bootstrap cannot be compared like this, because one rounding
/// error changes a digit of the next step. A correct kernel passes because the bound is set at the
/// false-alarm rate, and the accumulators avoid the ties that it may round either way.
bool check_step(const StepCheck& check, Inputs& inputs, harness::Inspection& inspection);

/// Returns random GLWEs for an external product. They have the decomposition's ties and extremes,
/// unless a correct kernel with that product may round those either way.
GlweList glwes_to_decompose(const Parameters& set, noise::Product product, size_t count,
                            Inputs& inputs);

/// Does what check_step() does for a squash, whose key and accumulators have 128-bit words.
bool check_step_128(const StepCheck& check, Inputs& inputs, harness::Inspection& inspection);

/// Looks for a mistake in the steps of a backend that can only run whole bootstraps. A classic step
/// of degree 0 changes nothing, so the bootstrap of a mask with a single word other than zero is
/// one step and an extraction. Returns the advice of the first alternative that gives all outputs
/// of such bootstraps and that `is_plausible` accepts, or an empty string.
std::string cause_in_steps_of_bootstrap(const SharedKeys& keys, noise::Product product,
                                        const std::function<bool(const Alternative&)>& is_plausible,
                                        harness::Inspection& inspection);

}  // namespace fhegpu::checks
