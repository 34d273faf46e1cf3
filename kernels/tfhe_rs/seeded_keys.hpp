#pragma once

// Decodes the seeded keys of TFHE-rs's `core_crypto` layer, of which a server key is made. Each
// function returns a key's shape as the file states it, and passes over its words. `word_bits` is
// 32, 64 or 128: the size of those words, which the file leaves to the key's Rust type.

#include "kernels/tfhe_rs/server_key.hpp"

namespace fhegpu::kernels::tfhe_rs {

/// A list of seeded LWEs or GLWEs. A member that its type lacks keeps its default.
struct SeededRows {
  SeededKey key;
  u32 dimension = 0;  ///< The LWE dimension n, or the GLWE dimension k.
  u32 polynomial_size = 1;
  u32 base_log = 0;
  u32 levels = 0;
  u32 grouping_factor = 1;
  u32 modulus_bits = 0;  ///< As Decoder::modulus_bits() returns it.
};

SeededRows read_keyswitch_key(Decoder& file, u32 word_bits);
SeededRows read_bootstrap_key(Decoder& file, u32 word_bits, bool multi_bit);
SeededRows read_packing_key(Decoder& file, u32 word_bits);
SeededRows read_lwe_list(Decoder& file, u32 word_bits);
void skip_compact_public_key(Decoder& file);

}  // namespace fhegpu::kernels::tfhe_rs
