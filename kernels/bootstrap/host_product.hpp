#pragma once

// The external product on spectra, on the host. At each slot s it is a vector times a matrix:
//
//     products[column][s] = sum over rows of digits[row][s] * G[row][column][s]
//
// In a classic step G is one GGSW of the key. In a multi-bit step it is the keybundle, the sum of
// the step's terms times their monomials, which is formed value by value and never stored.

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/api/operands.hpp"
#include "kernels/fft/host.hpp"

namespace fhegpu::kernels::bootstrap {

/// One ciphertext's side of an external product: its digits, and the products that replace them.
///
/// The two share their memory, so that less of it passes through the L1 cache. Each polynomial has
/// one spare square before its digits, and its product starts there, so a product's square
/// overwrites one whose digits have been used. The spare square also keeps the stride from being a
/// power of two, at which all polynomials would compete for the same sets of a cache.
class ProductSpectra {
 public:
  explicit ProductSpectra(const FourierGgsws& key)
      : size_(key.slots / fft::Square::kSize),
        squares_(std::max(key.rows, key.columns) * (size_ + 1)) {}

  /// Returns the digits, as [level][polynomial], which are the rows of a GGSW.
  FHEGPU_INLINE fft::Polynomials digits() { return {squares_.data() + 1, size_, size_ + 1}; }
  /// Returns the products, as [polynomial][limb], which are the columns of a GGSW.
  FHEGPU_INLINE fft::Polynomials products() { return {squares_.data(), size_, size_ + 1}; }

  const u32* degrees = nullptr;  ///< The degrees of the step's terms.

 private:
  size_t size_;
  std::vector<fft::Square> squares_;
};

/// Multiplies spectra by the steps of one key. Several threads may share an object.
class HostProduct {
 public:
  HostProduct(const BootstrapShape& shape, const BootstrapKey& key, InstructionSet instructions);

  /// Replaces the digits of some ciphertexts by their products. It goes through the key a square
  /// at a time, which all of the ciphertexts use while it lies in a cache.
  void multiply(u32 step, std::span<ProductSpectra> ciphertexts) const;

  /// Returns the squares that a step reads.
  [[nodiscard]] std::span<const fft::Square> key_of(u32 step) const {
    return {key_.at(step, 0), key_.at(step + 1, 0)};
  }

 private:
  template <class Vector>
  void write_monomial(u32 degree, u32 square, fft::Square& monomial) const;

  fft::SquareGgsws key_;
  fft::FourierTables fourier_;
  InstructionSet instructions_;
  /// For a multi-bit key, entry d has the 64th roots of unity by which the values of X^degree in a
  /// square differ from that at its first slot, for any degree that is d modulo 64.
  std::vector<fft::Square> monomial_ratios_;
};

}  // namespace fhegpu::kernels::bootstrap
