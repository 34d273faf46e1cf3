#pragma once

// Evaluation keys as TFHE-rs encrypts them. Every value's place in its stream is known, so any part
// of a key can be made on its own.

#include "app/model/key_material.hpp"
#include "app/reference/glwe_key.hpp"

namespace fhegpu::reference {

/// The two AES streams from which one key is drawn.
struct KeyStreams {
  Seed mask_key;
  Seed noise_key;
  StreamPositions origin{};
};

/// What row `row` of a keyswitch key encrypts.
Word keyswitch_plaintext(const Parameters& set, std::span<const Word> large_key, size_t row);
/// The bit that GGSW `index` of a bootstrap key encrypts.
Word encrypted_bit(const Parameters& set, std::span<const Word> small_key, size_t index);

/// The bytes that a keyswitch key takes of each stream.
StreamPositions keyswitch_key_extent(const Parameters& set);

/// One sample for each row from `first_row` on.
void draw_keyswitch_noise(const Parameters& set, const KeyStreams& streams, size_t first_row,
                          std::span<Word> samples);
/// N samples for each GLWE from `first_glwe` on.
void draw_bootstrap_noise(const Parameters& set, const KeyStreams& streams, size_t first_glwe,
                          std::span<Word> samples);

LweList encrypt_keyswitch_rows(const Parameters& set, const SecretKeys& secrets,
                               const KeyStreams& streams, size_t first, size_t count);
/// `glwe_key` is the large secret key.
Ggsw encrypt_ggsw(const Parameters& set, const SecretKeys& secrets, const GlweKey& glwe_key,
                  const KeyStreams& streams, size_t index);

}  // namespace fhegpu::reference
