#pragma once

// Loads a user's own keys for `--keys`, and measures the noise of stored keys. A key's noise is
// what remains when its rows are decrypted and their known plaintexts subtracted, so it shows
// whether the key was made from the secret keys beside it.

#include <filesystem>

#include "app/model/keys.hpp"

namespace fhegpu::vectors {

/// A key whose noise has a larger deviation than this, in turns, is taken to be from other secret
/// keys. Under those its noise is uniform, with a deviation of 1 / sqrt(12) = 0.29.
inline constexpr double kMismatchedDeviation = 0.125;

/// Returns the noise of each row of the keyswitch key, assuming that it was made from the secret
/// keys in `keys`.
std::vector<Word> keyswitch_key_noise(const KeyMaterial& keys);

/// Returns the noise of the bootstrap key as [GGSW][row][coefficient], assuming that it was made
/// from the secret keys in `keys`.
std::vector<Word> bootstrap_key_noise(const KeyMaterial& keys);

/// Returns the standard deviation of `noise` around zero, in turns. Samples far beyond the others
/// are left out, so that a few wrong words cannot pass as a wide distribution.
double deviation_of(std::span<const Word> noise, int modulus_bits);

/// The keys of `--keys`.
struct OwnKeys {
  SharedKeys keys;
  std::string digest;  ///< A SHA-256 digest that covers all the key files.

  /// Returns the seed from which `command` draws the inputs of cases on these keys, in place of the
  /// run's seed, which is public. Anyone who knew the noise of an input would have an exact linear
  /// equation in the secret key.
  [[nodiscard]] Seed seed_of_inputs(std::string_view command, Seed seed_of_run) const;
};

/// Returns the paths of a folder's key files: four vector files, or the two of TFHE-rs.
std::vector<std::string> own_key_files(const std::filesystem::path& folder);

/// Reads a folder's keys. A kernel would be blamed for a bad key, so this throws InputError unless
/// they have the set's shape, and decrypt under the folder's secret keys with the set's noise.
OwnKeys load_own_keys(const std::filesystem::path& folder, const Parameters& set,
                      BackendTraits backend = {});

}  // namespace fhegpu::vectors
