#include "kernels/tfhe_rs/seeded_keys.hpp"

#include <cstring>

#include "kernels/core/xof_seed.hpp"

namespace fhegpu::kernels::tfhe_rs {
namespace {

fhegpu_mask_seed mask_seed(u128 key, u128 counter, u32 first_byte) {
  fhegpu_mask_seed seed{.key = {}, .counter = {}, .first_byte = first_byte};
  std::memcpy(seed.key, &key, sizeof(key));
  std::memcpy(seed.counter, &counter, sizeof(counter));
  return seed;
}

fhegpu_mask_seed read_seed(Decoder& file) {
  // Up to TFHE-rs 1.5 a seed is a bare AES key, and its stream starts at the second byte.
  if (file.version("CompressionSeed", 0, 1) == 0) return mask_seed(file.number<u128>(), 0, 1);

  file.version("AesCtrParams");
  XofSeed stream;
  if (file.choice("SeedKind", 2) == 0) {
    stream.key = file.wrapped<u128>("Seed");
  } else {
    constexpr size_t kLongestSeed = size_t{1} << 20;
    file.version("XofSeed");
    const std::string bytes = file.bytes("XofSeed", kLongestSeed);
    stream = XofSeed::of(std::as_bytes(std::span(bytes)));
  }
  file.version("TableIndex");
  const u128 block = file.wrapped<u128>("AesIndex");
  const u32 byte = file.size("ByteIndex", 0);
  if (byte >= sizeof(u128)) file.damaged("ByteIndex is ", byte, "; an AES block has 16 bytes");
  return mask_seed(stream.key, stream.first_counter + block, byte);
}

// Every type starts with its words and ends with its seed and its modulus. Its shape lies between
// them, and the types differ in the order of that.

SeededRows read_start(Decoder& file, const char* type, u32 version, u32 word_bits) {
  file.version(type, version);
  return {.key = {.bodies = file.skip_items(word_bits / 8)}};
}

void read_decomposition(Decoder& file, SeededRows& rows) {
  rows.base_log = file.size("DecompositionBaseLog");
  rows.levels = file.size("DecompositionLevelCount");
}

void read_glwe_shape(Decoder& file, SeededRows& rows) {
  rows.dimension = file.size("GlweSize") - 1;
  rows.polynomial_size = file.size("PolynomialSize");
}

SeededRows read_end(Decoder& file, SeededRows rows, u32 word_bits) {
  rows.key.seed = read_seed(file);
  rows.modulus_bits = file.modulus_bits(word_bits);
  return rows;
}

}  // namespace

SeededRows read_keyswitch_key(Decoder& file, u32 word_bits) {
  SeededRows rows = read_start(file, "SeededLweKeyswitchKey", 2, word_bits);
  read_decomposition(file, rows);
  rows.dimension = file.size("LweSize") - 1;
  return read_end(file, rows, word_bits);
}

SeededRows read_bootstrap_key(Decoder& file, u32 word_bits, bool multi_bit) {
  file.version(multi_bit ? "SeededLweMultiBitBootstrapKey" : "SeededLweBootstrapKey", 1);
  SeededRows rows = read_start(file, "SeededGgswCiphertextList", 1, word_bits);
  read_glwe_shape(file, rows);
  read_decomposition(file, rows);
  rows = read_end(file, rows, word_bits);
  if (!multi_bit) return rows;
  rows.grouping_factor = file.size("LweBskGroupingFactor");
  // The library would take a factor of 1 for a classic key, which has half as many GGSWs.
  if (rows.grouping_factor == 1) file.unsupported("the grouping factor is 1; expected 2 to 4");
  return rows;
}

SeededRows read_packing_key(Decoder& file, u32 word_bits) {
  SeededRows rows = read_start(file, "SeededLwePackingKeyswitchKey", 2, word_bits);
  read_decomposition(file, rows);
  read_glwe_shape(file, rows);
  return read_end(file, rows, word_bits);
}

SeededRows read_lwe_list(Decoder& file, u32 word_bits) {
  SeededRows rows = read_start(file, "SeededLweCiphertextList", 0, word_bits);
  rows.dimension = file.size("LweSize") - 1;
  return read_end(file, rows, word_bits);
}

void skip_compact_public_key(Decoder& file) {
  file.version("SeededLweCompactPublicKey");
  const SeededRows rows = read_start(file, "SeededGlweCiphertext", 0, 64);
  file.size("GlweSize");
  read_end(file, rows, 64);
}

}  // namespace fhegpu::kernels::tfhe_rs
