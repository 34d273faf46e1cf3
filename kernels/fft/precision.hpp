#pragma once

// The error bounds that decide which arithmetic may run a programmable bootstrap (PBS): whether an
// FFT in doubles is precise enough, into how many limbs an exact FFT cuts the key, how many primes
// the integer bootstrap needs, and whether the accumulator may keep only 32 bits of each word. The
// planners and the checks of a parameter set call these functions on the host.
//
// All bounds are about the external product, which is the work of each step of a blind rotation.
// The gadget decomposition cuts each of the accumulator's k + 1 polynomials into l polynomials of
// signed digits of B bits. Each of those R = (k + 1) l polynomials multiplies one row of the step's
// GGSW, which in a multi-bit step is a sum of T rotated terms:
//
//     result[column] = sum over rows r of digits[r] * ggsw[r][column]      modulo X^N + 1
//
// One coefficient of the result is therefore a sum of R T N products of a digit and a key word.
// That sum is many turns of the torus, and only its fraction of a turn is kept. An FFT's error is
// relative to the whole sum, so the larger the sum, the fewer bits of the fraction are right.
//
// The notation, here and in precision.cpp:
//
//     k, N    the GLWE dimension (glwe_size - 1) and the polynomial size
//     B, l    the bits of a digit (base_log) and the digits of a word (levels)
//     R       the rows of a GGSW, (k + 1) l
//     T       the terms of a step: 1 if it is classic, and 2^grouping_factor if it is multi-bit
//     S       the steps of a blind rotation
//     P       the products in one coefficient of one step, R T N
//
// Errors on the torus are in turns, so the whole torus is 1. A "deviation" is a standard deviation.
//
// The bounds are statistical, and not for the worst case. They take key words as uniformly random,
// rounding errors as independent, and sums of many errors as normally distributed. Two facts recur:
// the variances of independent errors add up, and a value that is uniform over an interval of width
// w has the variance w^2 / 12.

#include "kernels/core/decomposition.hpp"
#include "kernels/core/parameter_set.hpp"
#include "kernels/core/shapes.hpp"
#include "kernels/core/torus128.hpp"

namespace fhegpu::kernels::fft {

/// The most bits that a digit may have in an inexact FFT bootstrap, whose SymmetricDigits are
/// signed 32-bit integers.
inline constexpr int kWidestFftDigit = 31;

/// Whether the gadget has a single digit of at most 24 bits, so that an accumulator loses nothing
/// that matters if it keeps only the top 32 bits of each word.
///
/// The decomposition rounds every word to B bits anyway, with an error of variance 2^(-2B) / 12.
/// Rounding to 32 bits adds 2^-64 / 12, which for B <= 24 is at most 2^-16 of that.
constexpr bool has_one_narrow_digit(const BootstrapShape& shape) {
  return shape.pbs.levels == 1 && shape.pbs.base_log <= 24;
}

/// Whether the coefficients of an external product stay below 2^31 turns, which is the most that
/// scaled_to_half_word() can convert.
///
/// A digit is at most 2^(B-1) in magnitude, and a key word has the deviation 1 / sqrt(12). A sum of
/// P products thus has a deviation of at most sqrt(P) 2^(B-1) / sqrt(12). The test is
/// P <= 2^(60 - 2B), which keeps that below 2^29 / sqrt(12), so that 2^31 is over 13 deviations
/// away.
constexpr bool products_fit_half_words(const BootstrapShape& shape) {
  const size_t products = size_t{shape.rows()} * shape.terms() * shape.polynomial_size;
  return shape.pbs.base_log <= 30 && products <= u64{1} << (60 - 2 * shape.pbs.base_log);
}

/// Whether an FFT bootstrap may keep its accumulator as HalfWords, the top 32 bits of each word.
constexpr bool half_words_suffice(const BootstrapShape& shape) {
  return has_one_narrow_digit(shape) && products_fit_half_words(shape);
}

/// An upper bound on the deviation of the FFT's error in one coefficient of an external product
/// with one limb of the key, even if every digit has the largest magnitude. Limbs are integers, and
/// so is the true product, so the unit is 1 and not a turn.
double limb_product_error(const BootstrapShape& shape, Limbs limbs);

/// The expected deviation of the FFT's error in one coefficient of an external product, for
/// uniformly random digits and key values that are uniform over an interval of width 1. For whole
/// key words this is the error in turns. For an integer limb of b bits, multiply it by 2^b.
double typical_product_error(const BootstrapShape& shape);

/// Whether an inexact FFT may take digits from -2^(B-1) to 2^(B-1) - 1, as PackedDigits gives them.
/// Their mean of -1/2 makes the FFT's error larger than with SymmetricDigits. It may add at most a
/// sixteenth to the variance of an output, even under a key without noise.
bool tolerates_digit_mean(const BootstrapShape& shape);

/// Chooses how a bootstrap key's words become doubles. Unless `exact`, a word is one limb. If
/// `exact`, the product with each limb must round to the right integer, so its error must stay
/// below 1/2: the result is the fewest limbs, among the counts tried, for which 1/2 is at least 16
/// times limb_product_error(). Throws NoKernel if the digits are too wide for what is asked.
Limbs key_limbs(const BootstrapShape& shape, bool exact);

/// Whether an inexact FFT in doubles may run the set at all, when a caller asks for it by name. The
/// digits must fit in kWidestFftDigit bits, and one of these must hold:
///
/// - The FFT adds no more variance than the set's outputs have with exact products.
/// - A single output still decrypts in spite of the FFT's error, even under an unlucky key.
bool can_carry(const ParameterSet& set);

/// Whether an inexact FFT is also a safe default for the set. This is stricter than
/// can_carry(): the FFT's error must leave the set's failure probability about as it is, even
/// when outputs are summed and bootstrapped again. A set that fails the test gets the exact variant
/// by default.
bool is_harmless(const ParameterSet& set);

/// The number of primes, 2 or 3, that the integer (NTT) bootstrap needs for the set.
///
/// That bootstrap rounds every key word to a multiple of 1 / Q, where Q is the product of its
/// primes of 27 bits. Two primes are enough if this adds at most a sixteenth to the variance of the
/// set's outputs. One never is, since 2^-27 is coarser than the noise of any real key. Three always
/// are, since 2^-81 is finer than a 64-bit word.
u32 integer_primes(const ParameterSet& set);

/// Chooses how the 128-bit words of a squashing key become doubles; see Limbs128. The exact limbs
/// are the widest for which 1/2 is at least 16 deviations of the FFT's error, with random digits.
/// There are enough of them to make the whole product more precise than with TFHE-rs's pairs of
/// doubles. Throws NoKernel if even limbs of 4 bits are too wide.
Limbs128 limbs_128(const BootstrapShape& shape);

/// log2 of an upper bound on the chance that, in one bootstrap on the 128-bit torus, any product
/// with an exact limb rounds to the wrong integer.
double log2_wrong_rounding(const BootstrapShape& shape, Limbs128 limbs);

}  // namespace fhegpu::kernels::fft
