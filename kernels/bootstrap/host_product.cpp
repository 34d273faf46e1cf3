#include "kernels/bootstrap/host_product.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

using fft::Square;

/// The terms of a step with the largest grouping factor, 4.
constexpr u32 kMostTerms = 16;

/// The vectors of slots that are summed side by side. A complex multiply-add is two dependent
/// instructions, so a single sum would leave the processor waiting.
constexpr u32 kSums = 4;

/// Computes one square of all of a ciphertext's products. `entries` is that square of the step's
/// key. `monomials` has that square of each term's monomial, but for term 0, whose monomial is 1. A
/// classic step has only that term.
template <class Vector, bool MultiBit>
FHEGPU_INLINE void multiply_square(const fft::SquareGgsws& ggsws, const Square* entries,
                                   const Square* monomials, ProductSpectra& spectra, u32 square) {
  const fft::Polynomials digits = spectra.digits();
  const size_t rows = ggsws.key.rows;
  const size_t terms = MultiBit ? ggsws.terms : 1;
  for (u32 column = 0; column < ggsws.key.columns; ++column, entries += rows * terms) {
    Square& product = spectra.products()[column][square];
    for (u32 first = 0; first < Square::kSize; first += kSums * kLanes<Vector>) {
      const auto position = [first](u32 i) { return first + i * kLanes<Vector>; };
      ComplexOf<Vector> sums[kSums] = {};
      for (size_t row = 0; row < rows; ++row) {
        ComplexOf<Vector> bundle[kSums];
        FHEGPU_UNROLL
        for (u32 i = 0; i < kSums; ++i) bundle[i] = entries[row * terms].load<Vector>(position(i));
        for (size_t term = 1; term < terms; ++term) {
          const Square& entry = entries[row * terms + term];
          FHEGPU_UNROLL
          for (u32 i = 0; i < kSums; ++i) {
            bundle[i] = multiply_add(entry.load<Vector>(position(i)),
                                     monomials[term].load<Vector>(position(i)), bundle[i]);
          }
        }
        FHEGPU_UNROLL
        for (u32 i = 0; i < kSums; ++i) {
          sums[i] = multiply_add(digits[row][square].load<Vector>(position(i)), bundle[i], sums[i]);
        }
      }
      FHEGPU_UNROLL
      for (u32 i = 0; i < kSums; ++i) product.store(position(i), sums[i]);
    }
  }
}

}  // namespace

// The value of X^degree at a slot is root(exponent of the slot * degree). The exponents of a
// square's slots differ from that of its first slot by multiples of 2N / 64, which are the same in
// every square.
HostProduct::HostProduct(const BootstrapShape& shape, const BootstrapKey& key,
                         InstructionSet instructions)
    : key_{key.ggsws, shape.terms()}, fourier_(key.fourier), instructions_(instructions) {
  if (!shape.multi_bit()) return;
  monomial_ratios_.resize(Square::kSize);
  const int depth = fourier_.log_slots();
  for (u32 slot = 0; slot < Square::kSize; ++slot) {
    const u32 difference = fourier_.exponent(slot, depth) - fourier_.exponent(0, depth);
    for (u32 degree = 0; degree < Square::kSize; ++degree) {
      monomial_ratios_[degree].store(transposed(slot), fourier_.root(difference * degree));
    }
  }
}

/// Writes one square of the spectrum of X^degree.
template <class Vector>
FHEGPU_INLINE void HostProduct::write_monomial(u32 degree, u32 square, Square& monomial) const {
  const Complex first =
      fourier_.root(fourier_.exponent(square * Square::kSize, fourier_.log_slots()) * degree);
  const ComplexOf<Vector> factor{broadcast<Vector>(first.re), broadcast<Vector>(first.im)};
  const Square& ratios = monomial_ratios_[degree % Square::kSize];
  for (u32 position = 0; position < Square::kSize; position += kLanes<Vector>) {
    monomial.store(position, ratios.load<Vector>(position) * factor);
  }
}

void HostProduct::multiply(u32 step, std::span<ProductSpectra> ciphertexts) const {
  vectorized(instructions_, [&]<class Vector>(VectorType<Vector>) {
    Square monomials[kMostTerms];
    for (u32 square = 0; square < key_.squares(); ++square) {
      const Square* const entries = key_.at(step, square);
      for (ProductSpectra& spectra : ciphertexts) {
        if (key_.terms == 1) {
          multiply_square<Vector, false>(key_, entries, nullptr, spectra, square);
          continue;
        }
        for (u32 term = 1; term < key_.terms; ++term) {
          write_monomial<Vector>(spectra.degrees[term], square, monomials[term]);
        }
        multiply_square<Vector, true>(key_, entries, monomials, spectra, square);
      }
    }
  });
}

}  // namespace fhegpu::kernels::bootstrap
