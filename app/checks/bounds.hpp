#pragma once

// The two kinds of bound that the checks of a kernel use.
//
// A tolerance says how far a correct kernel's value may lie from the exact reference's. It is
// needed wherever words cannot be compared for equality: after an inexact polynomial product, and
// for phases, which carry noise. A tolerance comes from the variance V of one error, and from the
// number M of values that are compared. step_tolerance() alone adds a few roundings to this:
//
//     tolerance = z(M) sqrt(V)
//
// The errors are taken as normally distributed, and z(M) is noise::largest_z_score(): so many
// standard deviations that a correct kernel exceeds them at any of the M values once in 10^9 times.
// It is 6.1 for one value and 8.0 for a million. bounds.cpp derives V for the products, and
// app/noise for phases. A tolerance of type Word is in units of 2^-64 turns, where a turn is the
// whole torus.
//
// A budget limits the work of one case. Most budgets limit the reference, which runs on the host
// and is slow. Past such a budget a check takes a sample, and says so in a note.
// affordable_bootstraps() limits the backend's own work instead.

#include <algorithm>

#include <fmt/format.h>

#include "app/harness/operation.hpp"
#include "app/noise/formulas.hpp"

namespace fhegpu::checks {

/// Returns how far each of `count` coefficients may lie from the reference's after one step of a
/// blind rotation, which is one external product. `product` says how the kernel multiplies
/// polynomials; an exact product gets a tolerance of 0.
///
/// Only a single step can be compared in this way. A rounding error can change a digit of the next
/// step, and from there on the words are unrelated to the exact ones, though they decrypt alike.
Word step_tolerance(const Parameters& set, noise::Product product, size_t count);
/// Returns the tolerance for one step of a squash, the bootstrap to the 128-bit torus. `set` is a
/// squashing_set(). The result is in turns, since a Word is too coarse to hold it.
double step_tolerance_128(const Parameters& set, noise::Product product, size_t count);

/// Returns the tolerance for `count` coefficients that are each a sum of `rows` products of digits
/// with uniformly random words. `digit_energy` is the sum of the squares of one sum's digits.
Word product_tolerance(const Parameters& set, noise::Product product, size_t rows,
                       double digit_energy, size_t count);

/// Returns how far each of `count` coefficients of a keybundle may lie from the reference's, if the
/// kernel has summed the rotated GGSWs as spectra and the sum has then been transformed back.
Word fourier_keybundle_tolerance(const Parameters& set, size_t count);

/// Returns z(count) sqrt(variance) as a Word, rounded up: the distance within which all of `count`
/// normal errors lie. `variance` is in turns squared. The result is at most half a turn, which
/// every value passes.
Word tolerance_for(double variance, size_t count);

/// Returns tolerance_for(variance, count), or nothing if a comparison with it would prove nothing.
/// A uniformly random value passes a tolerance of t turns with the chance 2t, so `count` of them
/// pass with the chance (2t)^count. The tolerance is useless if that is above 1/2.
std::optional<Word> useful_tolerance(double variance, size_t count);

/// The most bytes of a key that the reference makes again from the seed for one case. That is the
/// whole key of every built-in set up to N = 4096.
inline constexpr size_t kReferenceKeyBytes = size_t{320} << 20;

/// Returns how many ciphertexts the reference keyswitches in one case. Each costs a row of n + 1
/// multiplications for every digit of its mask. The budget is enough for 4096 of them with `2_2`.
inline size_t keyswitch_budget(const Parameters& set) {
  constexpr size_t kMultiplications = size_t{40} << 30;
  const size_t digits = set.large_dimension() * set.keyswitch.levels;
  return std::max<size_t>(2, kMultiplications / (digits * (set.lwe_dimension + 1)));
}

/// Returns how many bootstraps of the set a backend can run in a few seconds. A bootstrap's cost is
/// counted as the words of one GGSW for each step. For `2_2` on a GPU the result is over 2^18.
inline size_t affordable_bootstraps(const Parameters& set, bool on_gpu) {
  const size_t budget = size_t{1} << (on_gpu ? 41 : 31);
  return std::max<size_t>(2, budget / (set.steps() * set.ggsw_words()));
}

/// The most outputs of one case whose phases are checked. It is just enough to cover every output
/// of the batch that exposes 16-bit limits.
inline constexpr size_t kMostPhases = harness::kPast16Bits;

/// Returns whether the reference can repeat the backend's exact bootstraps word for word. For that
/// it must make the whole key, and take a multi-bit set's groups in the backend's order. If it
/// cannot, this adds a note to `inspection` that says why.
inline bool can_repeat_bootstraps(const Parameters& set, harness::Inspection& inspection) {
  const bool too_large = set.bootstrap_key_bytes() > kReferenceKeyBytes;
  const bool out_of_order =
      set.multi_bit() && inspection.backend().group_order() == GroupOrder::kOther;
  if (too_large)
    inspection.note("the key is too large for the reference to repeat a whole bootstrap");
  if (out_of_order) inspection.note("the reference does not know the order of the groups");
  return !too_large && !out_of_order;
}

/// Notes that only `sampled` of `all` items were checked, if that is fewer. `what` is a plural
/// noun.
inline void note_sample(harness::Inspection& inspection, size_t sampled, size_t all,
                        std::string_view what) {
  if (sampled < all) inspection.note(fmt::format("sampled {} of {} {}", sampled, all, what));
}

}  // namespace fhegpu::checks
