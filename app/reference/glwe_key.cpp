#include "app/reference/glwe_key.hpp"

#include <algorithm>

namespace fhegpu::reference {

GlweKey::GlweKey(size_t polynomial_size, std::span<const Word> bits, int word_bits)
    : size_(polynomial_size), ring_(size_, 0, bits.size() / size_, word_bits) {
  for (size_t start = 0; start < bits.size(); start += size_) {
    spectra_.push_back(ring_.transform(bits.subspan(start, size_)));
  }
}

std::vector<Word> GlweKey::phase(std::span<const Word> glwe) const {
  std::vector<Word> phase(size_);
  add_mask_product(glwe, std::span(phase));
  std::ranges::transform(glwe.last(size_), phase, phase.begin(), std::minus{});
  return phase;
}

}  // namespace fhegpu::reference
