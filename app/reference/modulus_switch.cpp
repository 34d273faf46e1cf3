#include "app/reference/modulus_switch.hpp"

namespace fhegpu::reference {
namespace {

/// What the centered switch adds to the body: the expected effect of rounding the mask, less half a
/// step. A KeySwitch32 output counts in units of 2^-32, and its halves truncate there.
Word centering(const Parameters& set, std::span<const Word> mask) {
  const std::int64_t unit = set.keyswitch32_bits ? std::int64_t{1} << 32 : 1;
  const int step_log = kWordBits - set.degree_bits();
  Word halves = 0;
  std::int64_t halving_error = 0;
  for (const Word word : mask) {
    const std::int64_t error =
        static_cast<std::int64_t>((Word{switch_word(set, word)} << step_log) - word) / unit;
    halves += static_cast<Word>(error / 2);
    halving_error += 2 * (error / 2) - error;
  }
  return (halves - static_cast<Word>(halving_error / 2)) * unit - (Word{1} << (step_log - 1));
}

/// The group's first word is the most significant bit of `term`.
Word selected_sum(std::span<const Word> group, size_t term) {
  Word sum = 0;
  for (size_t i = 0; i < group.size(); ++i) sum += (term >> (group.size() - 1 - i) & 1) * group[i];
  return sum;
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
#pragma omp parallel for
  for (size_t c = 0; c < inputs.count(); ++c) {
    const auto mask = inputs[c].first(inputs.width() - 1);
    for (size_t i = 0; i < steps * terms; ++i) {
      const auto group = mask.subspan(i / terms * set.grouping_factor, set.grouping_factor);
      degrees[c][i] = switch_word(set, set.multi_bit() ? selected_sum(group, i % terms) : group[0]);
    }
    const bool centered = set.modulus_switch == ModulusSwitch::kCentered;
    degrees[c].back() = switch_word(set, inputs[c].back() + (centered ? centering(set, mask) : 0));
  }
  return degrees;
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
