#include "kernels/ntt/tables.hpp"

namespace fhegpu::kernels::ntt {
namespace {

/// Plain arithmetic modulo one of kPrimes, on integers from 0 to p - 1, for computing the tables.
class Field {
 public:
  explicit Field(u32 index) : p_(kPrimes[index]) {
    // Newton's iteration for 1 / p modulo 2^32 doubles the number of right bits. It starts with
    // three, since every odd number is its own inverse modulo 8.
    auto inverse = static_cast<u32>(p_);
    for (int bits = 3; bits < 32; bits *= 2) inverse *= 2 - static_cast<u32>(p_) * inverse;
    prime_ = {kPrimes[index], -kPrimes[index], inverse};
    // The order of a quadratic non-residue is a multiple of every power of two that divides p - 1,
    // so the power of it below has the order 2 * kLargestSize exactly.
    u64 non_residue = 2;
    while (power(non_residue, (p_ - 1) / 2) == 1) ++non_residue;
    root_ = power(non_residue, (p_ - 1) / (2 * u64{kLargestSize}));
  }

  [[nodiscard]] const Prime& prime() const { return prime_; }
  [[nodiscard]] u64 product(u64 a, u64 b) const { return a % p_ * (b % p_) % p_; }
  [[nodiscard]] u64 inverse(u64 value) const { return power(value, p_ - 2); }
  [[nodiscard]] i32 signed_residue(u64 value) const {
    return centered(static_cast<i64>(value), prime_);
  }

  /// Returns a power of the root of unity of order 2 * `size`.
  [[nodiscard]] u64 root(u32 size, u32 exponent) const {
    return power(root_, u64{kLargestSize} / size * exponent);
  }

  /// Returns the twiddle of a node of the tree in butterflies.hpp.
  [[nodiscard]] u64 twiddle(u32 node) const {
    return root(kLargestSize, reverse_bits(node, exact_log2(kLargestSize)));
  }

  [[nodiscard]] Factor factor(u64 value) const {
    // The quotient of the centered value differs by 2^32, which the conversion drops.
    return {signed_residue(value), static_cast<i32>(((value << 32) + p_ / 2) / p_)};
  }

  /// Returns value / p as a fraction of the torus. `Word` is u32 or u64.
  template <class Word>
  [[nodiscard]] TorusFraction<Word> fraction(u64 value) const {
    // Long division gives the parts. Each is rounded to the nearest, and what remains is signed.
    auto remainder = static_cast<i64>(value);
    const auto next_part = [&](int bits) {
      const i128 shifted = i128{remainder} << bits;
      remainder = centered(static_cast<i64>(shifted % prime_.value), prime_);
      return (shifted - remainder) / prime_.value;
    };
    // The elements of a list in braces are evaluated in order.
    return {static_cast<Word>(next_part(8 * sizeof(Word))), static_cast<i32>(next_part(32)),
            static_cast<i32>(next_part(32))};
  }

 private:
  [[nodiscard]] u64 power(u64 base, u64 exponent) const {
    u64 result = 1;
    for (; exponent > 0; exponent /= 2, base = product(base, base)) {
      if (exponent % 2 == 1) result = product(result, base);
    }
    return result;
  }

  u64 p_;
  Prime prime_{};
  u64 root_ = 0;
};

constexpr u64 kMontgomeryRadix = u64{1} << 32;

}  // namespace

UniformConstants UniformConstants::of_prime(u32 index) {
  const Field field(index);
  UniformConstants constants{
      .prime = field.prime(),
      .top = {},
      .to_half_words = {field.fraction<u32>(1), field.fraction<u32>(field.twiddle(1))},
      .to_whole_words = {field.fraction<u64>(1), field.fraction<u64>(field.twiddle(1))}};
  for (u32 node = 1; node < kTopNodes; ++node) {
    constants.top[node] = field.factor(field.twiddle(node));
  }
  return constants;
}

std::vector<Factor> Tables::compute(u32 polynomial_size) {
  std::vector<Factor> array;
  for (u32 index = 0; index < kMostPrimes; ++index) {
    const Field field(index);
    std::vector<i32> roots(polynomial_size);
    for (u32 i = 0; i < polynomial_size; ++i) {
      array.push_back(field.factor(field.twiddle(i)));
      roots[root_position(i, exact_log2(polynomial_size))] =
          field.signed_residue(field.product(field.root(polynomial_size, i), kMontgomeryRadix));
    }
    // Two roots take the room of a factor.
    for (u32 i = 0; i < polynomial_size; i += 2) array.push_back({roots[i], roots[i + 1]});
  }
  return array;
}

KeyScaling KeyScaling::of_prime(u32 index, u32 primes, u32 polynomial_size) {
  const Field field(index);
  u64 modulus = 1;
  // The factor is 2^32 / (-2^64 N Q / p), in which the 2^32 cancels half of the 2^64.
  u64 divisor = field.product(kMontgomeryRadix, polynomial_size);
  for (u32 other = 0; other < primes; ++other) {
    modulus *= kPrimes[other];
    if (other != index) divisor = field.product(divisor, kPrimes[other]);
  }
  return {field.prime(), modulus, -field.signed_residue(field.inverse(divisor))};
}

}  // namespace fhegpu::kernels::ntt
