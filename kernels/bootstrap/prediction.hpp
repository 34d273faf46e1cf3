#pragma once

// What the kernels' predictions of their own time have in common. Each predicts the microseconds
// that a whole batch takes for one step, from the card's multiprocessors, clock, arithmetic and
// memory rate. A prediction only ranks configurations, so an error in it costs speed and nothing
// else.

#include <algorithm>

#include "kernels/bootstrap/schedule.hpp"

namespace fhegpu::kernels::bootstrap {

/// Returns the cycles that one ciphertext's step keeps an H100's multipliers busy at the least: the
/// FP64 ones of a multiprocessor for an FFT, and the integer ones for an NTT. With `reads_bundles`,
/// forming the keybundle is left out.
double arithmetic_cycles(const RotationProblem& problem, bool reads_bundles = false);

/// Returns how many times as long as on an H100 that arithmetic takes on the problem's card.
double arithmetic_slowdown(const RotationProblem& problem);

/// What a multiprocessor does in one step.
struct StepWork {
  double ciphertexts;  ///< How many it rotates. In a cluster that may be a fraction.
  /// The cycles that this would take it on an H100, if the key were in L2. The kernels' models are
  /// fitted to that card.
  double cycles;
  /// Whether a kernel of keybundle/ first writes each ciphertext's keybundle, which the step reads
  /// in place of the key.
  bool reads_bundles = false;
  /// The argument `may_vary` of fourier_keybundles(), if the step reads keybundles.
  bool bundles_may_vary = false;
};

/// Returns the time of one step of `count` ciphertexts on the problem's card, with its FP64 rate
/// and with the key coming from its memory.
double step_microseconds(const RotationProblem& problem, size_t count, const StepWork& work);

/// Returns the time of one step of the whole batch, which runs `wave` ciphertexts at a time.
/// time_of(count) is the time of one step of `count` ciphertexts, for no more than a wave.
template <class TimeOf>
double in_waves(const RotationProblem& problem, size_t wave, TimeOf time_of) {
  const size_t whole = problem.count / wave;
  const size_t rest = problem.count % wave;
  return (whole > 0 ? static_cast<double>(whole) * time_of(wave) : 0) +
         (rest > 0 ? time_of(rest) : 0);
}

/// Returns what in_waves() does, for a kernel whose tail is split (schedule.hpp).
template <class TimeOf>
double with_split_tail(const RotationProblem& problem, size_t wave, TimeOf time_of) {
  if (problem.count <= wave) return in_waves(problem, wave, time_of);
  // The further launches, and segments that do not quite fill them, cost about this many waves.
  constexpr double kSplitWaves = 0.08;
  const double waves = static_cast<double>(problem.count) / static_cast<double>(wave);
  return (waves + (problem.count % wave > 0 ? kSplitWaves : 0)) * time_of(wave);
}

}  // namespace fhegpu::kernels::bootstrap
