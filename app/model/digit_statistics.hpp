#pragma once

// What decomposing a uniformly random word gives, under each rule for digits.

#include <vector>

#include "app/model/parameters.hpp"

namespace fhegpu {

/// One unit of a modulus of 2^bits, on the torus.
inline double unit_of(int bits) { return std::ldexp(1.0, -bits); }
inline double unit_squared(int bits) { return std::ldexp(1.0, -2 * bits); }

double digit_mean(Decomposition decomposition);

/// As TFHE-rs's formulas do, this takes a balanced digit as uniform, with both ends of its range
/// half as likely as the rest. Other signed digits really have that mean square.
double digit_mean_square(Decomposition decomposition);

double largest_digit(Decomposition decomposition);

/// For each level, the chance that the digit below it was a tie of half the base. A balanced tie
/// takes the sign that leaves the next digit below half the base; other rules have no such ties.
std::vector<double> tie_chances_below(Decomposition decomposition);

/// The chance of one value of a digit.
double digit_chance(Decomposition decomposition, double tie_chance, std::int64_t digit);

/// The variance of a digit about its mean.
double digit_variance(Decomposition decomposition, double tie_chance);

/// The mean square of all levels' digits over digit_mean_square(). For balanced digits it is 0.88
/// at two bits, and nearly 1 from five.
double mean_square_correction(Decomposition decomposition);

/// The mean error of rounding a word to the decomposition's bits. Ties round upward, so it is half
/// a unit of the torus, unless the digits truncate.
double rounding_mean(Decomposition decomposition, int torus_bits);

inline double rounding_variance(Decomposition decomposition, int torus_bits) {
  return (unit_squared(decomposition.bits()) - unit_squared(torus_bits)) / 12;
}

}  // namespace fhegpu
