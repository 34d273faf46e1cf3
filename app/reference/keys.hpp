#pragma once

// Draws all keys of a parameter set from one seed, in the order in which TFHE-rs's published test
// vectors draw them, so that the reference reproduces those vectors:
//
//     the secret keys    the seed's stream, from its start: the large key, then the small one
//     masks              the seed's stream, from its start again
//     noise              a stream whose AES key is the first block of the seed's stream
//
// Masks and noise go first to two ciphertexts, then to the keyswitch key, then to the bootstrap
// key.

#include <mutex>

#include "app/model/keys.hpp"
#include "app/reference/key_encryption.hpp"

namespace fhegpu::reference {

/// The keys of a seed. The secret keys and the public masks share one stream, so these keys are
/// insecure, and for tests only.
class Keys final : public SeededKeys {
 public:
  Keys(Parameters set, Seed seed, BackendTraits backend = {});

  /// Returns the encryptions of 4 and 3 under the large key that the vectors draw before the
  /// evaluation keys.
  [[nodiscard]] const LweList& first_ciphertexts() const { return first_ciphertexts_; }

  [[nodiscard]] const Parameters& parameters() const override { return set_; }
  [[nodiscard]] const SecretKeys& secrets() const override { return secrets_; }
  [[nodiscard]] BackendTraits backend() const override { return backend_; }
  [[nodiscard]] Ggsw ggsw(size_t index) const override;
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const override;
  [[nodiscard]] const CompanionKeys& companions() const override;

  [[nodiscard]] Seed seed() const override { return seed_; }
  [[nodiscard]] StreamPositions keyswitch_key_origin() const override { return keyswitch_origin_; }
  [[nodiscard]] StreamPositions bootstrap_key_origin() const override;
  void keyswitch_noise(size_t first_row, std::span<Word> samples) const override;
  void bootstrap_noise(size_t first_glwe, std::span<Word> samples) const override;

 private:
  [[nodiscard]] KeyStreams streams_from(StreamPositions origin) const {
    return {seed_, noise_key_, origin};
  }

  Parameters set_;
  BackendTraits backend_;
  Seed seed_;
  Seed noise_key_ = 0;
  SecretKeys secrets_;
  GlweKey glwe_key_;
  LweList first_ciphertexts_;
  StreamPositions keyswitch_origin_;
  // Most runs need no companions, so they are drawn when first asked for.
  mutable std::once_flag companions_drawn_;
  mutable CompanionKeys companions_;
};

}  // namespace fhegpu::reference
