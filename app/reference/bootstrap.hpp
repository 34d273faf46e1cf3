#pragma once

#include <functional>

#include "app/model/key_material.hpp"

namespace fhegpu::reference {

/// The trivial GLWE that makes a bootstrap apply `function` to messages below the plaintext
/// modulus.
std::vector<Word> lookup_table(const Parameters& set, const std::function<Word(Word)>& function);

/// Rotates accumulator i by the switched ciphertext i, with the key from `first_step` on. The
/// order is forward or backward, and counts only for a multi-bit set.
GlweList blind_rotate(const KeyMaterial& keys, const DegreeList& degrees,
                      const GlweList& accumulators, size_t first_step = 0,
                      GroupOrder order = GroupOrder::kForward);

/// Each GLWE's constant coefficient, as an LWE under the large key.
LweList extract(const Parameters& set, const GlweList& glwes);

/// Modulus switch, blind rotation and extraction, with table i for input i.
LweList bootstrap(const KeyMaterial& keys, const LweList& inputs, const GlweList& tables,
                  GroupOrder order = GroupOrder::kForward);

/// What bootstrap() of one switched input decrypts to without any noise, from the secret keys
/// alone.
Word noiseless_phase(const KeyMaterial& keys, std::span<const Degree> degrees,
                     std::span<const Word> table);

}  // namespace fhegpu::reference
