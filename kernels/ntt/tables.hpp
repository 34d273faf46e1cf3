#pragma once

// The primes of the integer bootstrap, and the constants of their transforms.
//
// The key is switched from modulus 2^64 to Q, the product of the first few primes, so that wrapping
// modulo Q is wrapping on the torus. By the Chinese remainder theorem, a product modulo Q is then
// the sum on the torus of one residue over each prime.

#include <vector>

#include "kernels/ntt/butterflies.hpp"

namespace fhegpu::kernels::ntt {

inline constexpr u32 kMostPrimes = 3;
/// The largest below 2^27 that have roots of unity of order 2 * kLargestSize.
inline constexpr i32 kPrimes[kMostPrimes] = {134176769, 134111233, 134012929};

/// What all threads share for one prime. As kernel parameters these cost no registers.
struct UniformConstants {
  static constexpr int kTopNodes = 64;

  Prime prime;
  Factor top[kTopNodes];  ///< By node; they do not depend on N.
  /// 1 / p, and top[1] / p: they take the two halves of merge_root() to the torus.
  TorusFraction<u32> to_half_words[2];
  TorusFraction<u64> to_whole_words[2];

  static UniformConstants of_prime(u32 index);
};

/// The tables for one polynomial size N, in one array on the host or the device.
class Tables {
 public:
  /// The array's contents.
  static std::vector<Factor> compute(u32 polynomial_size);

  Tables() = default;
  Tables(const Factor* array, u32 polynomial_size) : array_(array), size_(polynomial_size) {}

  /// By node, from 1 to N - 1.
  [[nodiscard]] FHEGPU_HOST_DEVICE const Factor* twiddles(u32 prime) const {
    return array_ + prime * (size_ + size_ / 2);
  }

  /// The first N powers of a root of order 2N, times 2^32. Power e lies at root_position(e).
  [[nodiscard]] FHEGPU_HOST_DEVICE const i32* roots(u32 prime) const {
    return reinterpret_cast<const i32*>(twiddles(prime) + size_);
  }

  /// The exponents of neighbouring slots differ only in their top bits. Rotating five of those to
  /// the bottom keeps a warp's look-ups in different banks.
  FHEGPU_HOST_DEVICE static constexpr u32 root_position(u32 exponent, int log_size) {
    return low_bits(exponent, log_size - 5) << 5 | low_bits(exponent >> (log_size - 5), 5);
  }

 private:
  const Factor* array_ = nullptr;
  u32 size_ = 0;
};

/// The values of X^degree at the four slots of a cell, times 2^32.
FHEGPU_HOST_DEVICE Cell monomial(const i32* roots, int log_size, u32 cell, u32 degree) {
  const auto root = [&](u32 exponent, i32& even_slot, i32& odd_slot) {
    // The second half of the powers, and an odd power at the odd slot, are negated.
    const i32 power = roots[Tables::root_position(exponent, log_size)];
    even_slot = (exponent >> log_size & 1) != 0 ? -power : power;
    odd_slot = (degree & 1) != 0 ? -even_slot : even_slot;
  };
  const u32 exponent = (2 * reverse_bits(cell, log_size - 2) + 1) * degree;
  Cell values{};
  root(exponent, values.residues[0], values.residues[1]);
  root(exponent + (degree << (log_size - 1)), values.residues[2], values.residues[3]);
  return values;
}

/// Takes a key's words to their residues modulo one of the primes of Q.
struct KeyScaling {
  Prime prime;
  u64 modulus;  ///< Q modulo 2^64.
  /// It divides by -2^64 and by the other primes, and cancels the factors that the inverse
  /// transform and Montgomery's reduction leave.
  i32 factor;

  static KeyScaling of_prime(u32 index, u32 primes, u32 polynomial_size);

  /// The switched word v is the integer nearest to word Q / 2^64. So word Q - 2^64 v is the signed
  /// low half of that product; and since p divides Q, it is also -2^64 v modulo p.
  [[nodiscard]] FHEGPU_HOST_DEVICE i32 residue(u64 word) const {
    return centered(i64{centered(static_cast<i64>(word * modulus), prime)} * factor, prime);
  }
};

}  // namespace fhegpu::kernels::ntt
