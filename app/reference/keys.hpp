#pragma once

#include "app/model/key_material.hpp"
#include "app/reference/glwe_key.hpp"

namespace fhegpu::reference {

/// The bit that GGSW `index` of a bootstrap key encrypts.
Word encrypted_bit(const Parameters& set, std::span<const Word> small_key, size_t index);

/// The keys that TFHE-rs's published vectors draw from a seed. The secret and the masks share one
/// stream, so these keys are for tests only.
class Keys final : public SeededKeys {
 public:
  Keys(Parameters set, Seed seed);

  /// Encryptions of 4 and 3 under the large key, which the vectors draw before the keys.
  [[nodiscard]] const LweList& first_ciphertexts() const { return first_ciphertexts_; }

  [[nodiscard]] const Parameters& parameters() const override { return set_; }
  [[nodiscard]] const SecretKeys& secrets() const override { return secrets_; }
  [[nodiscard]] Ggsw ggsw(size_t index) const override;
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const override;

  [[nodiscard]] Seed seed() const override { return seed_; }
  [[nodiscard]] StreamPositions keyswitch_key_origin() const override { return keyswitch_origin_; }
  [[nodiscard]] StreamPositions bootstrap_key_origin() const override;
  void keyswitch_noise(size_t first_row, std::span<Word> samples) const override;
  void bootstrap_noise(size_t first_glwe, std::span<Word> samples) const override;

 private:
  [[nodiscard]] std::uint64_t keyswitch_mask_bytes() const;
  void encrypt_zero(size_t glwe, std::span<Word> ciphertext) const;

  Parameters set_;
  Seed seed_;
  Seed noise_key_ = 0;
  SecretKeys secrets_;
  GlweKey glwe_key_;
  LweList first_ciphertexts_;
  StreamPositions keyswitch_origin_;
};

}  // namespace fhegpu::reference
