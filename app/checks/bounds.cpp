// Derives the variance of the error in one coefficient of an inexact external product. Here k is
// the GLWE dimension, N the polynomial size, l the number of digits into which a word is cut, and g
// the grouping factor. A key word is a coefficient of a GGSW of the bootstrap key. Words are
// measured in turns, where a turn is the whole torus. A key word is uniform over one turn, so its
// variance is 1 / 12.
//
// The gadget decomposition cuts the accumulator into R = (k + 1) l polynomials of digits. Each
// of them multiplies one row of the step's GGSW.
//
// In a classic step, that GGSW is T = 1 of the key's GGSWs. In a multi-bit step, it is the sum of
// T = 2^g of them, each times a power of X. One coefficient of the result is thus a sum of R T N
// products of a digit and a key word. Before it is reduced modulo 1, that sum has the variance
//
//     V_sum = R T N E[digit^2] / 12                                  product_variance()
//
// Reducing modulo 1 keeps only a fraction of a turn, but floating-point errors are relative to the
// unreduced sum, which is many turns. One rounding has a relative error of at most u, which is
// 2^-53 for doubles, and 2^-104 for the pairs of doubles of the 128-bit torus. Each stage of the
// three transforms adds u^2 to the relative variance, and so does each sum over a row or a term.
// With 4 u^2 for the rest (see relative_variance()), an FFT errs with the variance
//
//     V_step = V_sum (3 log2(N / 2) + 4 + R + T) u^2                 fft_step_variance()
//
// An integer (NTT) product has no such error, but its key words were rounded to multiples of 1 / Q,
// where Q is the product of its primes. That rounding has the variance 1 / (12 Q^2) in place of a
// key word's 1 / 12, so
//
//     V_integer = V_sum / Q^2
//
// A plugin that declares a precision of P bits has u = 2^-P. That covers reals of P bits, and also
// a key that is rounded to P bits, which adds only V_sum u^2.
//
// These are errors of the ciphertext's words. Its phase is the body less the mask times the secret
// key, which thus amplifies the mask's errors. app/noise/steps.hpp derives the phase's error.

#include "app/checks/bounds.hpp"

#include <algorithm>

#include "app/noise/false_alarms.hpp"
#include "app/noise/steps.hpp"

namespace fhegpu::checks {
namespace {

/// The variance of a key word, which is uniform over one turn.
constexpr double kWordVariance = 1.0 / 12;

/// Returns the variance of a floating-point result's error, divided by the variance of the result,
/// after `transforms` FFTs and `sums` further additions or multiply-adds.
///
/// One rounding changes a value by at most the fraction u = 2^-mantissa_bits. Taken as uniform from
/// -u to u, it adds a relative variance of u^2 / 3. A complex multiply-add a + w b rounds in three
/// layers: the real products in w b, their sums, and the addition of a. It therefore adds u^2, and
/// so does a radix-2 stage, which is one multiply-add for each value. A transform of N / 2 complex
/// values has log2(N / 2) stages. Four more u^2 allow for the conversions between words and reals,
/// and for the products with monomials. This is an upper estimate for any backend; the library's
/// own FFT has about a third of this variance, because it rounds only twice in a stage, and an
/// average rounding adds 0.18 u^2 rather than u^2 / 3 (kernels/fft/precision.cpp).
double relative_variance(const Parameters& set, int transforms, size_t sums) {
  constexpr int kConversionsAndMonomials = 4;
  const int stages = set.degree_bits() - 2;  // degree_bits() is log2(2N).
  return noise::unit_squared(noise::mantissa_bits(set)) *
         static_cast<double>(transforms * stages + kConversionsAndMonomials + sums);
}

/// Returns V_sum, the variance of one coefficient of an external product, in turns squared.
double product_variance(const Parameters& set) {
  const auto products =
      static_cast<double>(set.ggsws_per_step() * set.ggsw_rows() * set.polynomial_size);
  return products * noise::digit_mean_square(set.pbs) * kWordVariance;
}

/// Returns V_step. Three transforms lead to a coefficient: the digits', the key's and the inverse
/// one. Between them, T terms are summed into a keybundle and R products into the result.
double fft_step_variance(const Parameters& set) {
  return product_variance(set) * relative_variance(set, 3, set.ggsw_rows() + set.ggsws_per_step());
}

/// Returns the value of the lowest bit that the accumulator must keep. That is 2^32 where a kernel
/// may keep only the top half of each word.
Word accumulator_unit(const Parameters& set) {
  return noise::half_words_are_enough(set) ? Word{1} << 32 : 1;
}

}  // namespace

Word tolerance_for(double variance, size_t count) {
  const double turns = std::min(0.5, noise::largest_z_score(count) * std::sqrt(variance));
  return static_cast<Word>(std::ceil(std::ldexp(turns, kWordBits)));
}

std::optional<Word> useful_tolerance(double variance, size_t count) {
  const Word tolerance = tolerance_for(variance, count);
  const double one_passes = std::ldexp(static_cast<double>(tolerance), 1 - kWordBits);
  if (std::pow(one_passes, count) > 0.5) return {};
  return tolerance;
}

Word step_tolerance(const Parameters& set, noise::Product product, size_t count) {
  if (product == noise::Product::kExact) return 0;
  // Beside the error that the variance describes, a coefficient may be off by one unit because its
  // initial value was rounded. It may be off by one more for each inverse transform whose result is
  // rounded and added to it. An FFT has one such transform, and the integer bootstrap has one for
  // each prime.
  const Word unit = accumulator_unit(set);
  if (product == noise::Product::kInteger) {
    const size_t primes = noise::integer_primes(set);
    return (1 + primes) * unit +
           tolerance_for(product_variance(set) / std::pow(noise::integer_modulus(primes), 2),
                         count);
  }
  // X^a - 1 after the product adds two of its errors, and doubles one of them at a = N.
  const Word errors = set.rotates_after_product() ? 2 : 1;
  // The digits of a constant table have nearly all of their energy at the lowest frequency. The
  // error then grows with one complex value of the key, which may be far above its average.
  const double by_key = set.declared.constant_tables ? 1 + noise::largest_excess(2) : 1;
  return (1 + errors) * unit +
         tolerance_for(static_cast<double>(errors * errors) * by_key * fft_step_variance(set),
                       count);
}

double step_tolerance_128(const Parameters& set, noise::Product product, size_t count) {
  return product == noise::Product::kExact
             ? 0
             : noise::largest_z_score(count) * std::sqrt(fft_step_variance(set));
}

Word product_tolerance(const Parameters& set, noise::Product product, size_t rows,
                       double digit_energy, size_t count) {
  if (product == noise::Product::kExact) return 0;
  // These are V_step with T = 1, and the two roundings that step_tolerance() allows for.
  return 2 * accumulator_unit(set) +
         tolerance_for(digit_energy * kWordVariance * relative_variance(set, 3, rows + 1), count);
}

Word fourier_keybundle_tolerance(const Parameters& set, size_t count) {
  // A coefficient is a sum of T key words, with the variance T / 12. It has passed through a
  // forward transform, T multiply-adds and an inverse transform.
  const size_t terms = set.ggsws_per_step();
  return tolerance_for(
      static_cast<double>(terms) * kWordVariance * relative_variance(set, 2, terms), count);
}

}  // namespace fhegpu::checks
