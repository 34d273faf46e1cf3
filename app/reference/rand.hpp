#pragma once

// TFHE-rs's oblivious PRF: from a public seed and the bootstrap key, encryptions of values that
// only the secret key reveals.

#include "app/model/key_source.hpp"
#include "app/model/random_integers.hpp"

namespace fhegpu::reference {

/// [integer][block], under the key that the set's key choice names.
LweList encrypted_rand(const KeySource& keys, const RandomIntegers& integers);

/// What each of those blocks encrypts, from the secret key alone.
std::vector<Word> clear_rand(const KeySource& keys, const RandomIntegers& integers);

}  // namespace fhegpu::reference
