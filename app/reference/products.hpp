#pragma once

// The two products that a bootstrap is made of, exactly: that of digits with a polynomial of the
// torus, and the external product of a GGSW with a GLWE. `AnyWord` is Word or Torus128.

#include "app/model/host.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/polynomial.hpp"

namespace fhegpu::reference {

struct PolynomialKind {};
/// Polynomials of N words, one in each row.
using PolynomialList = Rows<Word, PolynomialKind>;

using Spectra = std::vector<PolynomialRing::Spectrum>;

/// Returns the ring for sums of `products` products of the set's bootstrap digits with words of
/// `word_bits` bits.
inline PolynomialRing ring_for_digits(const Parameters& set, size_t products,
                                      int word_bits = kWordBits) {
  const int digit_bits = set.pbs.base_log - (set.pbs.digits == Digits::kUnsigned ? 0 : 1);
  return {set.polynomial_size, digit_bits, products, word_bits};
}

/// Returns digits[i] * factors[i] modulo X^N + 1, for each i. The digits are two's complement
/// words in the range of the set's bootstrap digits.
inline PolynomialList poly_products(const Parameters& set, const PolynomialList& digits,
                                    const PolynomialList& factors) {
  const PolynomialRing ring = ring_for_digits(set, 1);
  PolynomialList products(digits.count(), set.polynomial_size);
  parallel_for(digits.count(), [&](size_t i) {
    PolynomialRing::Spectrum product = ring.zero();
    ring.add_product(product, ring.transform(digits[i]), ring.transform(factors[i]));
    ring.add_to(products[i], std::move(product));
  });
  return products;
}

/// Returns the polynomials of a GLWE's bootstrap digits. They are in the order of a GGSW's rows,
/// [level][polynomial].
template <class AnyWord>
std::vector<AnyWord> digit_polynomials(const Parameters& set, std::span<const AnyWord> glwe) {
  std::vector<AnyWord> digits(set.pbs.levels);
  std::vector<AnyWord> polynomials(digits.size() * glwe.size());
  for (size_t i = 0; i < glwe.size(); ++i) {
    decompose<AnyWord>(glwe[i], set.pbs, digits);
    for (size_t level = 0; level < digits.size(); ++level) {
      polynomials[level * glwe.size() + i] = digits[level];
    }
  }
  return polynomials;
}

/// Returns the NTT of each of a GGSW's polynomials, as [row][column].
template <class AnyWord>
Spectra transform(const PolynomialRing& ring, const Parameters& set,
                  const Rows<AnyWord, GgswKind>& ggsw) {
  Spectra spectra;
  for (size_t start = 0; start < set.ggsw_words(); start += set.polynomial_size) {
    spectra.push_back(ring.transform(ggsw.values().subspan(start, set.polynomial_size)));
  }
  return spectra;
}

/// Adds the external product of a GGSW and a GLWE to `sum`. The gadget decomposition cuts the GLWE
/// into one polynomial of digits for each row of the GGSW, and then
///
///     sum[column] += sum over rows r of digits[r] * ggsw[r][column]
template <class AnyWord>
void add_external_product(const PolynomialRing& ring, const Parameters& set, const Spectra& ggsw,
                          std::span<const AnyWord> glwe, std::span<AnyWord> sum) {
  const size_t size = set.polynomial_size;
  const std::vector<AnyWord> digits = digit_polynomials(set, glwe);
  Spectra columns(set.glwe_size(), ring.zero());
  for (size_t row = 0; row < set.ggsw_rows(); ++row) {
    const auto spectrum = ring.transform(std::span(digits).subspan(row * size, size));
    for (size_t column = 0; column < columns.size(); ++column) {
      ring.add_product(columns[column], spectrum, ggsw[row * columns.size() + column]);
    }
  }
  for (size_t column = 0; column < columns.size(); ++column) {
    ring.add_to(sum.subspan(column * size, size), std::move(columns[column]));
  }
}

/// Returns the external product of the GGSW with each GLWE.
inline GlweList external_products(const Parameters& set, const Ggsw& ggsw, const GlweList& glwes) {
  const PolynomialRing ring = ring_for_digits(set, set.ggsw_rows());
  const Spectra spectra = transform(ring, set, ggsw);
  GlweList products(glwes.count(), set.glwe_words());
  parallel_for(glwes.count(),
               [&](size_t i) { add_external_product(ring, set, spectra, glwes[i], products[i]); });
  return products;
}

}  // namespace fhegpu::reference
