#pragma once

#include "kernels/core/aes.hpp"

namespace fhegpu::kernels {

/// How a key is stored before its import. It is a list of rows, each an LWE or a GLWE ciphertext. A
/// seeded key stores only their bodies, and its masks follow one another in an AES stream.
struct KeyEncoding {
  u32 mask_words;
  u32 body_words;
  u32 word_bytes = sizeof(u64);  ///< A stored word of 4 bytes is the top half of a word.
  int modulus_bits = 64;         ///< A drawn mask word has only this many top bits.
  bool seeded = false;
  AesStream masks{0};
  u32 first_mask_byte = 0;

  [[nodiscard]] FHEGPU_HOST_DEVICE size_t row_words() const { return mask_words + body_words; }
  [[nodiscard]] FHEGPU_HOST_DEVICE size_t stored_row_words() const {
    return seeded ? body_words : row_words();
  }
};

/// Consecutive rows of a key as they were stored.
struct StoredRows {
  KeyEncoding encoding;
  const void* words;
  size_t first_row;  ///< Within the key.
  size_t rows;

  /// Word `index` of the same rows with their masks, and 64 bits wide.
  [[nodiscard]] FHEGPU_HOST_DEVICE u64 expanded_word(const AesTable& table, size_t index) const {
    const size_t row = index / encoding.row_words();
    const size_t in_row = index % encoding.row_words();
    if (encoding.seeded && in_row < encoding.mask_words) {
      const int bits = encoding.modulus_bits;
      const u64 earlier = (first_row + row) * encoding.mask_words + in_row;
      const u64 position = encoding.first_mask_byte + earlier * bytes_for_bits(bits);
      return encoding.masks.read(table, position, bits) << (64 - bits);
    }
    const size_t stored = encoding.seeded ? index - (row + 1) * encoding.mask_words : index;
    return encoding.word_bytes == sizeof(u64) ? static_cast<const u64*>(words)[stored]
                                              : u64{static_cast<const u32*>(words)[stored]} << 32;
  }
};

}  // namespace fhegpu::kernels
