#include "app/reference/engines.hpp"

namespace fhegpu::reference {
namespace {

using Vector = std::array<std::uint64_t, 3>;
using Matrix = std::array<Vector, 3>;

constexpr std::uint64_t kSecondModulus = 4294944443;

std::uint32_t low_half(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high_half(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

std::uint64_t dot(const Vector& a, const Vector& b, std::uint64_t modulus) {
  return (a[0] * b[0] % modulus + a[1] * b[1] % modulus + a[2] * b[2] % modulus) % modulus;
}

Matrix square(const Matrix& m, std::uint64_t modulus) {
  Matrix result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      result[row][column] = dot(m[row], {m[0][column], m[1][column], m[2][column]}, modulus);
    }
  }
  return result;
}

}  // namespace

std::array<std::uint32_t, 4> philox_block(std::array<std::uint32_t, 4> counter,
                                          std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {high_half(second) ^ counter[1] ^ key[0], low_half(second),
               high_half(first) ^ counter[3] ^ key[1], low_half(first)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return counter;
}

void Philox::refill() {
  const std::uint64_t index = position_ / 4;
  block_ =
      philox_block({low_half(index), high_half(index), 0, 0}, {low_half(seed_), high_half(seed_)});
}

std::uint32_t Philox::next() {
  const std::uint32_t value = block_[position_++ % 4];
  if (position_ % 4 == 0) refill();
  return value;
}

std::uint64_t Mrg32k3a::Recurrence::next() {
  state = {state[1], state[2], dot(factors, state, modulus)};
  return state[2];
}

void Mrg32k3a::Recurrence::skip(std::uint64_t count) {
  for (Matrix step{Vector{0, 1, 0}, Vector{0, 0, 1}, factors}; count > 0; count /= 2) {
    if (count % 2 == 1) {
      state = {dot(step[0], state, modulus), dot(step[1], state, modulus),
               dot(step[2], state, modulus)};
    }
    step = square(step, modulus);
  }
}

Mrg32k3a::Mrg32k3a(std::uint64_t seed, std::uint64_t skipped)
    : first_{kFirstModulus, {kFirstModulus - 810728, 1403580, 0}, {}},
      second_{kSecondModulus, {kSecondModulus - 1370589, 0, 527612}, {}} {
  constexpr std::uint64_t kDefaultState = 12345;
  const std::uint64_t a = kDefaultState * (seed == 0 ? 1 : low_half(seed) ^ 0x55555555);
  const std::uint64_t b = kDefaultState * (seed == 0 ? 1 : high_half(seed) ^ 0xAAAAAAAA);
  first_.state = {a % kFirstModulus, b % kFirstModulus, a % kFirstModulus};
  second_.state = {b % kSecondModulus, a % kSecondModulus, b % kSecondModulus};
  first_.skip(skipped);
  second_.skip(skipped);
}

std::uint32_t Mrg32k3a::next() {
  const std::uint64_t x = first_.next();
  const std::uint64_t y = second_.next();
  return low_half(x > y ? x - y : x + kFirstModulus - y);
}

}  // namespace fhegpu::reference
