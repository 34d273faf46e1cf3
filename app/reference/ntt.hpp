#pragma once

#include <array>
#include <span>
#include <vector>

#include "app/reference/prime_field.hpp"

namespace fhegpu::reference {

/// The largest primes below 2^62 that are 1 modulo 2^17.
inline constexpr std::array<Word, 3> kNttPrimes{0x3fffffffffe80001, 0x3fffffffffbe0001,
                                                0x3fffffffffb80001};

/// The number-theoretic transform modulo X^size + 1.
class Ntt {
 public:
  Ntt(Word prime, size_t size);

  [[nodiscard]] const PrimeField& field() const { return field_; }
  /// A primitive (2 * size)-th root of unity.
  [[nodiscard]] Word root() const { return root_; }

  /// Position i gets the polynomial's value at root()^(2 * reversed(i) + 1). Elements may start
  /// below four times the prime.
  void forward(std::span<Word> elements) const;
  /// Undoes forward(), leaving a factor of `size` and elements below twice the prime.
  void inverse(std::span<Word> elements) const;

 private:
  PrimeField field_;
  Word root_;
  std::vector<PrimeField::Factor> roots_;  ///< Powers of root(), in bit-reversed order.
  std::vector<PrimeField::Factor> inverse_roots_;
};

}  // namespace fhegpu::reference
