#pragma once

// The external product on spectra, on the host. At each slot s it is a vector times a matrix:
//
//     products[column][s] = sum over rows of digits[row][s] * G[row][column][s]
//
// In a classic step G is one GGSW of the key. In a multi-bit step it is the keybundle, the sum of
// the step's terms times their monomials, which is formed value by value and never stored.

#include <span>
#include <vector>

#include "kernels/api/operands.hpp"
#include "kernels/fft/host.hpp"

namespace fhegpu::kernels::bootstrap {

/// One ciphertext's side of an external product.
struct ProductSpectra {
  explicit ProductSpectra(const FourierGgsws& key)
      : digits(key.rows, key.slots), products(key.columns, key.slots) {}

  fft::Polynomials digits;       ///< [level][polynomial], which are the rows of a GGSW.
  fft::Polynomials products;     ///< [polynomial][limb], which are its columns.
  const u32* degrees = nullptr;  ///< The degrees of the step's terms.
};

/// Multiplies spectra by the steps of one key. Several threads may share an object.
class HostProduct {
 public:
  HostProduct(const BootstrapShape& shape, const BootstrapKey& key, InstructionSet instructions);

  /// Computes the products of some ciphertexts from their digits. It goes through the key a square
  /// at a time, which all of the ciphertexts use while it lies in a cache.
  void multiply(u32 step, std::span<ProductSpectra> ciphertexts) const;

  /// Returns the squares that a step reads.
  [[nodiscard]] std::span<const fft::Square> key_of(u32 step) const {
    return {key_.at(size_t{step} * terms_, 0), key_.at(size_t{step + 1} * terms_, 0)};
  }

 private:
  template <class Vector>
  void write_monomial(u32 degree, u32 square, fft::Square& monomial) const;

  fft::SquareGgsws key_;
  fft::FourierTables fourier_;
  u32 terms_;
  InstructionSet instructions_;
  /// For a multi-bit key, entry d has the 64th roots of unity by which the values of X^degree in a
  /// square differ from that at its first slot, for any degree that is d modulo 64.
  std::vector<fft::Square> monomial_ratios_;
};

}  // namespace fhegpu::kernels::bootstrap
