#pragma once

#include "app/model/key_material.hpp"

namespace fhegpu::ops {

/// Under other secrets a key's noise is uniform, with a deviation of 0.29.
inline constexpr double kMismatchedDeviation = 0.125;

/// The noise of a keyswitch key's rows, if it was made from these secrets.
std::vector<Word> keyswitch_key_noise(const KeyMaterial& keys);

/// The same for a bootstrap key, as [GGSW][row][coefficient].
std::vector<Word> bootstrap_key_noise(const KeyMaterial& keys);

/// On the torus, around zero. Samples far beyond the others are left out, so that a few wrong words
/// cannot pass as a wide distribution.
double deviation_of(std::span<const Word> noise, int modulus_bits);

}  // namespace fhegpu::ops
