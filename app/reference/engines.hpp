#pragma once

#include <array>
#include <cstdint>

namespace fhegpu::reference {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
std::array<std::uint32_t, 4> philox_block(std::array<std::uint32_t, 4> counter,
                                          std::array<std::uint32_t, 2> key);

/// Its outputs in order, keyed as cuRAND keys it.
class Philox {
 public:
  Philox(std::uint64_t seed, std::uint64_t skipped) : seed_(seed), position_(skipped) { refill(); }

  std::uint32_t next();

 private:
  void refill();

  std::uint64_t seed_;
  std::uint64_t position_;
  std::array<std::uint32_t, 4> block_{};
};

/// MRG32k3a (L'Ecuyer, 1999), seeded as cuRAND seeds it.
class Mrg32k3a {
 public:
  static constexpr std::uint64_t kFirstModulus = 4294967087;

  Mrg32k3a(std::uint64_t seed, std::uint64_t skipped);

  /// From 1 to kFirstModulus.
  std::uint32_t next();

 private:
  /// x[n] = sum of factors[i] * x[n - 3 + i]
  struct Recurrence {
    std::uint64_t modulus;
    std::array<std::uint64_t, 3> factors;
    std::array<std::uint64_t, 3> state;

    std::uint64_t next();
    void skip(std::uint64_t count);
  };

  Recurrence first_;
  Recurrence second_;
};

}  // namespace fhegpu::reference
