#pragma once

// The oblivious PRF: a pseudo-random mask, bootstrapped through a staircase, encrypts a value that
// only the holder of the secret key can tell.

#include "kernels/core/aes.hpp"
#include "kernels/core/shapes.hpp"

namespace fhegpu::kernels {

/// Word `index` of the input to bootstrap `block`. It survives the modulus switch unchanged.
FHEGPU_HOST_DEVICE u64 random_input_word(const AesStream& stream, const AesTable& table,
                                         u32 lwe_dimension, int degree_bits, size_t block,
                                         u32 index) {
  if (index == lwe_dimension) return 0;
  const u64 position = (block * lwe_dimension + index) * bytes_for_bits(degree_bits);
  return stream.read(table, position, degree_bits) << (64 - degree_bits);
}

/// Word `index` of the GLWE table for a block of `bits` random bits.
FHEGPU_HOST_DEVICE u64 random_table_word(const BootstrapShape& shape, int plaintext_bits, u32 bits,
                                         u32 index) {
  if (index < shape.large_dimension()) return 0;
  const u64 stair = (index - shape.large_dimension()) / (2 * shape.polynomial_size >> bits);
  return (2 * stair + 1) << (63 - plaintext_bits);
}

/// Moves the table's outputs, which are symmetric about zero, to 0 .. 2^bits - 1.
FHEGPU_HOST_DEVICE u64 random_body_offset(int plaintext_bits, u32 bits) {
  return ((u64{1} << bits) - 1) << (63 - plaintext_bits);
}

}  // namespace fhegpu::kernels
