#pragma once

#include "app/model/parameters.hpp"
#include "app/reference/polynomial.hpp"

namespace fhegpu::reference {

/// The large secret key as k polynomials, ready to multiply by.
class GlweKey {
 public:
  GlweKey(const Parameters& set, std::span<const Word> bits);

  /// sum += the GLWE's mask times the key
  void add_mask_product(std::span<const Word> glwe, std::span<Word> sum) const;

  /// The plaintext polynomial plus the noise.
  [[nodiscard]] std::vector<Word> phase(std::span<const Word> glwe) const;

 private:
  size_t size_;
  PolynomialRing ring_;
  std::vector<PolynomialRing::Spectrum> spectra_;
};

}  // namespace fhegpu::reference
