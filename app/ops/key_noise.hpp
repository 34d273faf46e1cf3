#pragma once

#include "app/model/key_source.hpp"

namespace fhegpu::ops {

/// The noise of a keyswitch key's rows, if it was made from these secrets.
std::vector<Word> keyswitch_key_noise(const KeyMaterial& keys);

/// The same for a bootstrap key, as [GGSW][row][coefficient].
std::vector<Word> bootstrap_key_noise(const KeyMaterial& keys);

/// On the torus, around zero.
double deviation_of(std::span<const Word> noise);

}  // namespace fhegpu::ops
