#pragma once

// Test data that ties the bit reversal to its purpose, which is to reorder the output of a
// number-theoretic transform (NTT).

#include <random>

#include "app/ops/bit_reverse.hpp"
#include "app/reference/ntt.hpp"

namespace fhegpu::test {

/// One polynomial's NTT, computed twice: `reversed` by butterflies, which leave it in bit-reversed
/// order, and `natural` from the definition.
struct NttOrders {
  static constexpr int kLogSize = 11;

  std::vector<Word> reversed;
  std::vector<Word> natural;

  NttOrders() : reversed(size_t{1} << kLogSize), natural(reversed.size()) {
    const reference::Ntt ntt(reference::kNttPrimes[0], reversed.size());
    const reference::PrimeField& field = ntt.field();
    std::mt19937_64 random(1);
    for (Word& coefficient : reversed) coefficient = field.encode(random());
    for (size_t i = 0; i < natural.size(); ++i) {
      const Word point = field.power(ntt.root(), 2 * i + 1);
      for (size_t j = reversed.size(); j-- > 0;) {
        natural[i] = field.add(field.multiply(natural[i], point), reversed[j]);
      }
    }
    ntt.forward(reversed);
  }

  /// Returns a bit reversal of `reversed`, whose output must equal `natural`.
  [[nodiscard]] ops::BitReverseTask task(bool in_place) const {
    return {kLogSize, sizeof(Word), 1, in_place,
            [this](size_t first, std::span<std::uint32_t> words) {
              std::ranges::copy(
                  std::as_bytes(std::span(reversed)).subspan(first * 4, words.size_bytes()),
                  std::as_writable_bytes(words).begin());
            }};
  }
};

}  // namespace fhegpu::test
