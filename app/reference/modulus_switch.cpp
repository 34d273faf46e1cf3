#include "app/reference/modulus_switch.hpp"

#include <algorithm>

#include "app/model/host.hpp"

namespace fhegpu::reference {
namespace {

/// Returns the Word that stands for 1 in the integers in which an implementation holds a small
/// ciphertext.
std::int64_t unit_of_words(const Parameters& set) {
  return std::int64_t{1} << (kWordBits - set.small_word_bits());
}

/// Returns what rounding to a degree adds to a word, as a signed number.
std::int64_t rounding_error(const Parameters& set, Word word) {
  return static_cast<std::int64_t>(
      (Word{switch_word(set, word)} << (kWordBits - set.degree_bits())) - word);
}

/// Returns what the centered switch adds to the body: half the sum of the mask's roundings, less
/// half of 1 / 2N. Half of the key's bits are set on average, so the first part cancels the
/// expected effect of those roundings on the phase.
///
/// As in TFHE-rs, each rounding is halved toward zero, and what that loses is summed and corrected
/// afterwards. Words of 32 bits count in units of 2^-32, and their halves truncate there.
Word centering(const Parameters& set, std::span<const Word> mask) {
  const std::int64_t unit = unit_of_words(set);
  const int step_log = kWordBits - set.degree_bits();
  Word halves = 0;
  std::int64_t halving_error = 0;
  for (const Word word : mask) {
    const std::int64_t error = rounding_error(set, word) / unit;
    halves += static_cast<Word>(error / 2);
    halving_error += 2 * (error / 2) - error;
  }
  return (halves - static_cast<Word>(halving_error / 2)) * unit - (Word{1} << (step_log - 1));
}

/// Returns what the compensated switch adds to the body: half the sum of the mask's roundings,
/// truncated toward zero.
Word compensation(const Parameters& set, std::span<const Word> mask) {
  __int128 errors = 0;
  for (const Word word : mask) errors += rounding_error(set, word) / unit_of_words(set);
  return static_cast<Word>(errors / 2) * unit_of_words(set);
}

Word body_correction(const Parameters& set, std::span<const Word> mask) {
  if (set.modulus_switch == ModulusSwitch::kCentered) return centering(set, mask);
  return set.modulus_switch == ModulusSwitch::kCompensated ? compensation(set, mask) : 0;
}

Degree degree_of(const Parameters& set, Word word, bool truncates) {
  if (!truncates) return switch_word(set, word);
  return static_cast<Degree>(word >> (kWordBits - set.degree_bits()));
}

/// Returns the sum of the group's words that the bits of `term` select. The most significant of its
/// g bits selects the first word.
Word selected_sum(std::span<const Word> group, size_t term) {
  Word sum = 0;
  for (size_t i = 0; i < group.size(); ++i) sum += (term >> (group.size() - 1 - i) & 1) * group[i];
  return sum;
}

/// Returns a bound on the error of the standard switch under almost any key, in units of the small
/// modulus. With the roundings e_i of the mask and e of the body, it is the error's mean over all
/// keys plus sigma_factor standard deviations:
///
///     |e - sum of e_i / 2| + sigma_factor sqrt(sum of e_i^2 / 4 + input variance)
double drift_measure(const Parameters& set, std::span<const Word> lwe) {
  const auto error_of = [&](Word word) {
    const std::int64_t units = rounding_error(set, word) / unit_of_words(set);
    return static_cast<double>(units);
  };
  double sum = 0;
  double squares = 0;
  for (const Word word : lwe.first(lwe.size() - 1)) {
    const double error = error_of(word);
    sum += error;
    squares += error * error;
  }
  const Drift& drift = set.companions.drift;
  const double variance =
      squares / 4 + std::ldexp(drift.input_variance, 2 * set.small_modulus_bits());
  return std::abs(error_of(lwe.back()) - sum / 2) + std::sqrt(variance) * drift.sigma_factor;
}

}  // namespace

Degree switch_word(const Parameters& set, Word word) {
  const int step_log = kWordBits - set.degree_bits();
  return static_cast<Degree>((word + (Word{1} << (step_log - 1))) >> step_log);
}

DegreeList switch_modulus(const Parameters& set, const LweList& inputs) {
  const size_t terms = set.ggsws_per_step();
  const size_t steps = (inputs.width() - 1) / set.grouping_factor;
  DegreeList degrees(inputs.count(), steps * terms + 1);
  const bool truncates_mask = set.modulus_switch == ModulusSwitch::kTruncated;
  const bool truncates_body = truncates_mask || set.modulus_switch == ModulusSwitch::kBodyTruncated;
#pragma omp parallel for
  for (size_t c = 0; c < inputs.count(); ++c) {
    const auto mask = inputs[c].first(inputs.width() - 1);
    for (size_t i = 0; i < steps * terms; ++i) {
      const auto group = mask.subspan(i / terms * set.grouping_factor, set.grouping_factor);
      degrees[c][i] = degree_of(set, set.multi_bit() ? selected_sum(group, i % terms) : group[0],
                                truncates_mask);
    }
    degrees[c].back() =
        degree_of(set, inputs[c].back() + body_correction(set, mask), truncates_body);
  }
  return degrees;
}

LweList reduce_drift(const DriftKey& key, const LweList& inputs) {
  LweList outputs = inputs;
  parallel_for(inputs.count(), [&](size_t c) {
    double best = drift_measure(key.set, inputs[c]);
    std::vector<Word> candidate(inputs.width());
    for (size_t i = 0; i < key.zeros.count() && best > key.set.companions.drift.bound; ++i) {
      std::ranges::transform(inputs[c], key.zeros[i], candidate.begin(), std::plus{});
      if (const double measure = drift_measure(key.set, candidate); measure < best) {
        best = measure;
        std::ranges::copy(candidate, outputs[c].begin());
      }
    }
  });
  return outputs;
}

Degree total_rotation(const Parameters& set, std::span<const Degree> degrees,
                      std::span<const Word> small_key) {
  Word total = -Word{degrees.back()};
  for (size_t step = 0; step < set.steps(); ++step) {
    Word pattern = 0;
    for (const Word bit : small_key.subspan(step * set.grouping_factor, set.grouping_factor)) {
      pattern = 2 * pattern + bit;
    }
    total +=
        set.multi_bit() ? degrees[step * set.ggsws_per_step() + pattern] : pattern * degrees[step];
  }
  return static_cast<Degree>(total % (2 * set.polynomial_size));
}

}  // namespace fhegpu::reference
