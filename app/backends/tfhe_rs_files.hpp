#pragma once

// Decodes TFHE-rs's serialized CompressedServerKey and ClientKey for the executable. The library
// parses the first. It holds no secret, so the second is parsed here, with the library's decoder.
// Everything here throws InputError, with a message that names the file.

#include <filesystem>
#include <memory>

#include "app/model/keys.hpp"

namespace fhegpu::kernels::tfhe_rs {
struct ServerKey;
}  // namespace fhegpu::kernels::tfhe_rs

namespace fhegpu::backends {

/// An open CompressedServerKey. Any thread may read from it.
class ServerKeyFile {
 public:
  enum class Key : std::uint8_t { kKeyswitch, kBootstrap };

  /// Where a key's masks start: in the AES counter stream of `key` that begins at `first_counter`,
  /// at `first_byte`.
  struct MaskSeed {
    Seed key;
    Seed first_counter;
    size_t first_byte;
  };

  explicit ServerKeyFile(const std::filesystem::path& file);

  /// Returns the set, without the name and the noise, which the file does not state. A companion
  /// that cannot be used is absent, and its member of Companions has the error.
  [[nodiscard]] Parameters set() const;
  [[nodiscard]] MaskSeed mask_seed(Key key) const;
  /// Fills `words` with the bodies of a key's rows, from word `first` of all those on. A word of 32
  /// bits comes in the top half of a Word.
  void read_bodies(Key key, size_t first, std::span<Word> words) const;

 private:
  std::shared_ptr<const kernels::tfhe_rs::ServerKey> file_;
};

/// What a ClientKey adds to its server key.
struct ClientKey {
  SecretKeys secrets;
  NoiseDistribution lwe_noise;
  NoiseDistribution glwe_noise;
  double log2_p_fail = 0;
  // The noise of each companion that the client key has a secret key for.
  std::optional<NoiseDistribution> packing_noise;
  std::optional<NoiseDistribution> squashing_noise;
  std::optional<NoiseDistribution> squashed_packing_noise;
};

/// Reads a ClientKey, whose secret keys must have the dimensions of the server key's `set`.
ClientKey read_client_key(const std::filesystem::path& file, const Parameters& set);

}  // namespace fhegpu::backends
