#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// Coefficient `index` of the body of a lookup table, in which message m gives word_of(m).
///
/// Each message has a box of coefficients, centred on the rotation that it has without noise. The
/// first half of box 0 therefore wraps around, where X^N = -1 negates it.
template <class WordOf>
FHEGPU_HOST_DEVICE auto table_coefficient(u32 polynomial_size, u32 messages, u32 index,
                                          WordOf word_of) {
  const u32 box = polynomial_size / messages;
  const u32 position = index + box / 2;
  const auto word = word_of(position % polynomial_size / box);
  return position < polynomial_size ? word : -word;
}

}  // namespace fhegpu::kernels
