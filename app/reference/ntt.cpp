#include "app/reference/ntt.hpp"

#include <bit>

#include "app/reference/bit_reverse.hpp"

namespace fhegpu::reference {
namespace {

Word primitive_root(const PrimeField& field, Word order) {
  for (Word candidate = 2;; ++candidate) {
    const Word root = field.power(field.encode(candidate), (field.prime() - 1) / order);
    if (field.decode(field.power(root, order / 2)) == field.prime() - 1) return root;
  }
}

std::vector<Word> reversed_powers(const PrimeField& field, Word root, size_t size) {
  std::vector<Word> powers(size);
  Word power = field.encode(1);
  for (size_t i = 0; i < size; ++i, power = field.multiply(power, root)) {
    powers[reversed_index(i, std::countr_zero(size))] = power;
  }
  return powers;
}

}  // namespace

Ntt::Ntt(Word prime, size_t size)
    : field_(prime),
      roots_(reversed_powers(field_, primitive_root(field_, 2 * size), size)),
      inverse_roots_(reversed_powers(field_, field_.invert(root()), size)),
      inverse_size_(field_.invert(field_.encode(size))) {}

void Ntt::forward(std::span<Word> elements) const {
  const PrimeField field = field_;  // A copy cannot alias the elements, so it stays in registers.
  for (size_t blocks = 1, half = elements.size() / 2; half > 0; blocks *= 2, half /= 2) {
    for (size_t block = 0; block < blocks; ++block) {
      const Word root = roots_[blocks + block];
      for (size_t i = 2 * half * block; i < 2 * half * block + half; ++i) {
        const Word low = elements[i];
        const Word high = field.multiply(elements[i + half], root);
        elements[i] = field.add(low, high);
        elements[i + half] = field.subtract(low, high);
      }
    }
  }
}

void Ntt::inverse(std::span<Word> elements) const {
  const PrimeField field = field_;
  for (size_t blocks = elements.size() / 2, half = 1; blocks > 0; blocks /= 2, half *= 2) {
    for (size_t block = 0; block < blocks; ++block) {
      const Word root = inverse_roots_[blocks + block];
      for (size_t i = 2 * half * block; i < 2 * half * block + half; ++i) {
        const Word low = elements[i];
        const Word high = elements[i + half];
        elements[i] = field.add(low, high);
        elements[i + half] = field.multiply(field.subtract(low, high), root);
      }
    }
  }
  for (Word& element : elements) element = field.multiply(element, inverse_size_);
}

}  // namespace fhegpu::reference
