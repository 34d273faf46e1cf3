#include "app/model/digit_statistics.hpp"

namespace fhegpu {
namespace {

double base_of(Decomposition decomposition) { return std::ldexp(1.0, decomposition.base_log); }

}  // namespace

double digit_mean(Decomposition decomposition) {
  if (decomposition.digits == Digits::kBalanced) return 0;
  return decomposition.digits == Digits::kUnsigned ? (base_of(decomposition) - 1) / 2 : -0.5;
}

double digit_mean_square(Decomposition decomposition) {
  const double base = base_of(decomposition);
  if (decomposition.digits == Digits::kUnsigned) return (base - 1) * (2 * base - 1) / 6;
  return (base * base + 2) / 12;
}

double largest_digit(Decomposition decomposition) {
  const double base = base_of(decomposition);
  return decomposition.digits == Digits::kUnsigned ? base - 1 : base / 2;
}

std::vector<double> tie_chances_below(Decomposition decomposition) {
  std::vector<double> chances(decomposition.levels);
  if (decomposition.digits != Digits::kBalanced) return chances;
  for (size_t level = 1; level < chances.size(); ++level) {
    chances[level] = (1 - chances[level - 1]) / base_of(decomposition);
  }
  return chances;
}

double digit_chance(Decomposition decomposition, double tie_chance, std::int64_t digit) {
  const double base = base_of(decomposition);
  const auto value = static_cast<double>(digit);
  if (decomposition.digits != Digits::kBalanced) {
    return std::abs(value - digit_mean(decomposition)) < base / 2 ? 1 / base : 0;
  }
  if (std::abs(value) > base / 2) return 0;
  if (std::abs(value) == base / 2) return (1 - tie_chance) / (2 * base);
  return (digit == 0 ? 1 + tie_chance : 1) / base;
}

double digit_variance(Decomposition decomposition, double tie_chance) {
  const double base = base_of(decomposition);
  if (decomposition.digits != Digits::kBalanced) return (base * base - 1) / 12;
  // After a tie, a digit is never half the base, and is zero twice as often.
  return std::lerp(digit_mean_square(decomposition), (base - 1) * (base - 2) / 12, tie_chance);
}

double mean_square_correction(Decomposition decomposition) {
  double sum = 0;
  for (const double tie_chance : tie_chances_below(decomposition)) {
    sum += digit_variance(decomposition, tie_chance) + std::pow(digit_mean(decomposition), 2);
  }
  return sum / decomposition.levels / digit_mean_square(decomposition);
}

double rounding_mean(Decomposition decomposition, int torus_bits) {
  const double dropped =
      decomposition.digits == Digits::kTruncated ? unit_of(decomposition.bits()) : 0;
  return (unit_of(torus_bits) - dropped) / 2;
}

}  // namespace fhegpu
