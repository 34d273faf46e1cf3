#pragma once

// The words of one of TFHE-rs's objects, and the modulus that its file states. Every function
// throws InputError. `prefix` is the path of the object within its file.

#include "app/model/parameters.hpp"
#include "app/vectors/cbor_file.hpp"

namespace fhegpu::io {

struct Modulus {
  int bits = kWordBits;
  int scalar_bits = kWordBits;  ///< Of the integers that hold the values.

  bool operator==(const Modulus&) const = default;
};

/// That of the set's torus, and that of ciphertexts under the small key.
inline Modulus torus_modulus(const Parameters& set) { return {set.torus_bits, set.torus_bits}; }
Modulus small_modulus(const Parameters& set);

Modulus modulus_of(const CborFile& file, const std::string& prefix = {});

void require_words(const CborFile& file, size_t count);

/// Moves the words out of a file that has this modulus, with each value at the top of its word.
std::vector<Word> take_words(CborFile& file, Modulus modulus, const std::string& prefix = {});

}  // namespace fhegpu::io
