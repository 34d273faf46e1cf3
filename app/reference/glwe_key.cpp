#include "app/reference/glwe_key.hpp"

#include <algorithm>

namespace fhegpu::reference {

GlweKey::GlweKey(const Parameters& set, std::span<const Word> bits)
    : size_(set.polynomial_size), ring_(size_, 0, set.glwe_dimension) {
  for (size_t start = 0; start < bits.size(); start += size_) {
    spectra_.push_back(ring_.transform(bits.subspan(start, size_)));
  }
}

void GlweKey::add_mask_product(std::span<const Word> glwe, std::span<Word> sum) const {
  auto product = ring_.zero();
  for (size_t i = 0; i < spectra_.size(); ++i) {
    ring_.add_product(product, ring_.transform(glwe.subspan(i * size_, size_)), spectra_[i]);
  }
  ring_.add_to(sum, std::move(product));
}

std::vector<Word> GlweKey::phase(std::span<const Word> glwe) const {
  std::vector<Word> phase(size_);
  add_mask_product(glwe, phase);
  std::ranges::transform(glwe.last(size_), phase, phase.begin(), std::minus{});
  return phase;
}

}  // namespace fhegpu::reference
