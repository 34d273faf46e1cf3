#pragma once

// The keys of a `--keys` folder that holds TFHE-rs's serialized ClientKey and CompressedServerKey.

#include "app/backends/tfhe_rs_files.hpp"
#include "app/vectors/stored_files.hpp"

namespace fhegpu::vectors {

inline constexpr const char* kClientKeyFile = "client_key.bin";
inline constexpr const char* kServerKeyFile = "server_key.bin";

/// Returns whether the folder has either of those two files, and no bootstrap key as a vector file.
bool holds_tfhe_rs_keys(const std::filesystem::path& folder);

/// Only the secret keys are held in memory. Each part of an evaluation key is put together when it
/// is asked for, from the bodies in the file and masks that the reference draws from the key's
/// seed.
class TfheRsKeys : public FileKeys {
 public:
  /// Throws InputError unless both files can be read, and have the shape of `declared`.
  TfheRsKeys(const std::filesystem::path& folder, const Parameters& declared,
             BackendTraits backend);

  [[nodiscard]] Ggsw ggsw(size_t index) const final;
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const final;
  [[nodiscard]] std::string place_of(const std::string& key) const final;

 private:
  /// Returns `count` rows of a key from row `first` on, each a mask of `mask_words` words modulo
  /// 2^`modulus_bits`, and then a body of `body_words`.
  [[nodiscard]] std::vector<Word> rows(backends::ServerKeyFile::Key key, size_t first, size_t count,
                                       size_t mask_words, int modulus_bits,
                                       size_t body_words) const;

  std::filesystem::path path_;
  backends::ServerKeyFile file_;
};

}  // namespace fhegpu::vectors
