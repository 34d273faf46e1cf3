#pragma once

// Reads a folder of test vectors in TFHE-rs's format: its keys alone for `--keys`, or all of its
// files for `vectors check`. Only shapes and moduli are checked here, and not what the words
// decrypt to.

#include <array>
#include <filesystem>
#include <map>

#include "app/model/conventions.hpp"

namespace fhegpu::vectors {

inline std::filesystem::path vector_file(const std::filesystem::path& folder,
                                         const std::string& name) {
  return folder / (name + ".cbor");
}

/// Secret and evaluation keys that come from a folder of files, in any format.
class FileKeys : public KeyMaterial {
 public:
  [[nodiscard]] const Parameters& parameters() const final { return set_; }
  [[nodiscard]] const SecretKeys& secrets() const final { return secrets_; }
  [[nodiscard]] BackendTraits backend() const final { return backend_; }
  /// Finds the noise of the keyswitch key's rows by decrypting them.
  void keyswitch_noise(size_t first_row, std::span<Word> samples) const final;

  /// Returns what a message calls the file of the key "ksk" or "bsk".
  [[nodiscard]] virtual std::string place_of(const std::string& key) const = 0;

 protected:
  explicit FileKeys(BackendTraits backend) : backend_(backend) {}

  /// Replaces the set that the files state by `declared`. Throws InputError if their shapes differ.
  void adopt(const Parameters& declared);

  Parameters set_;
  SecretKeys secrets_;

 private:
  BackendTraits backend_;
};

/// The four keys of a folder of TFHE-rs's test vectors, held in host memory.
class StoredKeys : public FileKeys {
 public:
  static constexpr std::array kNames{"large_lwe_secret_key", "small_lwe_secret_key", "ksk", "bsk"};

  /// Reads the keys, whose shapes must fit each other, and the set `declared` if that is given.
  /// Without a declared set, they are taken under `conventions`. Throws InputError.
  StoredKeys(std::filesystem::path folder, const std::optional<Parameters>& declared,
             const Conventions& conventions = {}, BackendTraits backend = {});

  /// Returns the set, so that a caller who declared none can add what no file states: the noise,
  /// the plaintext moduli, the key choice and the kind of modulus switch.
  [[nodiscard]] Parameters& parameters() { return set_; }
  using FileKeys::parameters;

  [[nodiscard]] Ggsw ggsw(size_t index) const final;
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const final;
  [[nodiscard]] std::string place_of(const std::string& key) const final { return file(key); }

  [[nodiscard]] std::filesystem::path file(const std::string& name) const {
    return vector_file(folder_, name);
  }

 private:
  /// Reads the four files, and takes the set's shape from the numbers in `bsk` and `ksk`.
  void read_keys(const Conventions& conventions);

  std::filesystem::path folder_;
  std::vector<Word> keyswitch_key_;
  std::vector<Word> bootstrap_key_;
};

/// A whole folder of TFHE-rs's test vectors, whose files all have the shapes that its keys call
/// for.
class StoredVectors final : public StoredKeys {
 public:
  /// Reads the keys, which must be there, and every ciphertext file that is. Throws InputError.
  StoredVectors(std::filesystem::path folder, const std::optional<Parameters>& declared,
                const Conventions& conventions);

  /// Returns the words of a ciphertext's file, or null if it is absent. A 32-bit scalar is in the
  /// top half of its word.
  [[nodiscard]] const std::vector<Word>* find(const std::string& name) const;

 private:
  std::map<std::string, std::vector<Word>> ciphertexts_;
};

}  // namespace fhegpu::vectors
