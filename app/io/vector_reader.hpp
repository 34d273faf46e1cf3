#pragma once

#include <filesystem>
#include <map>

#include "app/model/key_source.hpp"

namespace fhegpu::io {

/// A folder of TFHE-rs's test vectors, whose files all have the shapes that its keys call for.
class StoredVectors final : public KeyMaterial {
 public:
  /// The keys must be there, and fit `declared` if that is given. Throws InputError.
  StoredVectors(std::filesystem::path folder, const std::optional<Parameters>& declared);

  /// For the caller to add what no file states, if no set was declared: the noise, the plaintext
  /// moduli, the key choice and the kind of modulus switch.
  [[nodiscard]] Parameters& parameters() { return set_; }

  [[nodiscard]] const Parameters& parameters() const override { return set_; }
  [[nodiscard]] const SecretKeys& secrets() const override { return secrets_; }
  [[nodiscard]] Ggsw ggsw(size_t index) const override;
  [[nodiscard]] LweList keyswitch_rows(size_t first, size_t count) const override;

  /// The words of a ciphertext's file, with a narrower scalar at their top; null if it is absent.
  [[nodiscard]] const std::vector<Word>* find(const std::string& name) const;
  [[nodiscard]] std::filesystem::path file(const std::string& name) const;

 private:
  void read_keys();
  void require_shape_of(const Parameters& declared) const;
  void read_ciphertexts();

  std::filesystem::path folder_;
  Parameters set_;
  SecretKeys secrets_;
  std::vector<Word> keyswitch_key_;
  std::vector<Word> bootstrap_key_;
  std::map<std::string, std::vector<Word>> ciphertexts_;
};

}  // namespace fhegpu::io
