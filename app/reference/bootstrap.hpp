#pragma once

// The reference's programmable bootstrap (PBS). Like all of app/reference, it computes TFHE-rs
// 1.7's results exactly, on the host, and shares no code with the kernels that are compared with
// it.
//
// A bootstrap applies a function to an encrypted message, and leaves fresh noise. It has three
// parts:
//
//     modulus switch      rounds the input's mask a_i and body b to degrees modulo 2N
//     blind rotation      multiplies a table, a GLWE, by X^-(b - sum of a_i s_i), where the
//                         small key's bits s_i are known only as the GGSWs of the bootstrap key
//     sample extraction   takes the constant coefficient as an LWE under the large key
//
// The rotation brings the table's coefficient at the input's phase to the constant place.
// Polynomials are negacyclic, modulo X^N + 1, so a phase in the upper half of the torus gives the
// negated coefficient. docs/reference/arithmetic.md has the exact rules.

#include <functional>

#include "app/model/keys.hpp"

namespace fhegpu::reference {

/// An eighth of a turn, which encodes true in a gate and fills its table. Its negative encodes
/// false.
inline constexpr Word kEighth = Word{1} << 61;

/// Returns the table that makes a bootstrap apply `function` to messages below the plaintext
/// modulus. It is a trivial GLWE, whose mask is zero.
std::vector<Word> lookup_table(const Parameters& set, const std::function<Word(Word)>& function);
/// Returns the table that moves a message from the carry's place, where packing has put it, back to
/// its own.
std::vector<Word> decompression_table(const Parameters& set);
/// Returns the table of the identity function on the 128-bit torus. `set` is a squashing_set().
std::vector<Torus128> squashing_table(const Parameters& set);

/// Returns the blind rotation of accumulator i by row i of `degrees`, for each i. A row may have
/// fewer steps than the set, and those use the key from `first_step` on, so that one step can be
/// checked by itself. `order` is forward or backward, and counts only for a multi-bit set.
GlweList blind_rotate(const KeyMaterial& keys, const DegreeList& degrees,
                      const GlweList& accumulators, size_t first_step = 0,
                      GroupOrder order = GroupOrder::kForward);
GlweList128 blind_rotate(const SquashingKey& key, const DegreeList& degrees,
                         const GlweList128& accumulators, size_t first_step = 0);

/// Sample extraction: returns each GLWE's constant coefficient as an LWE under the large key. For a
/// many-LUT, it returns the first coefficient of each of the `functions`, as [function][GLWE].
LweList extract(const Parameters& set, const GlweList& glwes, size_t functions = 1);

/// Runs the modulus switch, the blind rotation and the sample extraction, with table i for input i.
LweList bootstrap(const KeyMaterial& keys, const LweList& inputs, const GlweList& tables,
                  GroupOrder order = GroupOrder::kForward);
/// Bootstraps each input to the 128-bit torus, with squashing_table().
LweList128 squash(const SquashingKey& key, const LweList& inputs);

/// Returns the phase that the bootstrap of one switched input would have if it added no noise. This
/// rotates the table in the clear, with the secret keys, so it is cheap and needs no bootstrap key.
/// A kernel's error is its output's phase less this.
Word noiseless_phase(const KeyMaterial& keys, std::span<const Degree> degrees,
                     std::span<const Word> table);
Torus128 noiseless_phase(const SquashingKey& key, std::span<const Degree> degrees,
                         std::span<const Torus128> table);

}  // namespace fhegpu::reference
