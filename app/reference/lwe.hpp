#pragma once

#include <numeric>
#include <span>

#include "app/model/parameters.hpp"

namespace fhegpu::reference {

/// Reads as many words of `lwe` as the key has bits.
inline Word mask_times_key(std::span<const Word> lwe, std::span<const Word> key) {
  return std::inner_product(key.begin(), key.end(), lwe.begin(), Word{0});
}

/// The plaintext plus the noise.
inline Word phase(std::span<const Word> lwe, std::span<const Word> key) {
  return lwe.back() - mask_times_key(lwe, key);
}

/// Sets the body of a ciphertext whose mask is drawn.
inline void set_phase(std::span<Word> lwe, std::span<const Word> key, Word phase) {
  lwe.back() = mask_times_key(lwe, key) + phase;
}

/// The nearest message, with its padding bit.
inline Word decode(const Parameters& set, Word phase) {
  return (phase + set.delta() / 2) / set.delta();
}

}  // namespace fhegpu::reference
