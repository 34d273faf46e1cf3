#pragma once

#include "app/model/parameters.hpp"
#include "app/reference/polynomial.hpp"

namespace fhegpu::reference {

/// A secret key as k polynomials, ready to multiply by.
class GlweKey {
 public:
  GlweKey(size_t polynomial_size, std::span<const Word> bits, int word_bits);
  /// `bits` are the set's large key.
  GlweKey(const Parameters& set, std::span<const Word> bits)
      : GlweKey(set.polynomial_size, bits, std::max(set.torus_bits, kWordBits)) {}

  /// sum += the GLWE's mask times the key
  template <class AnyWord>
  void add_mask_product(std::span<const std::type_identity_t<AnyWord>> glwe,
                        std::span<AnyWord> sum) const {
    auto product = ring_.zero();
    for (size_t i = 0; i < spectra_.size(); ++i) {
      ring_.add_product(product, ring_.transform(glwe.subspan(i * size_, size_)), spectra_[i]);
    }
    ring_.add_to(sum, std::move(product));
  }

  /// The plaintext polynomial plus the noise.
  [[nodiscard]] std::vector<Word> phase(std::span<const Word> glwe) const;

 private:
  size_t size_;
  PolynomialRing ring_;
  std::vector<PolynomialRing::Spectrum> spectra_;
};

}  // namespace fhegpu::reference
