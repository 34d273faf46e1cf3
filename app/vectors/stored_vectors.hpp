#pragma once

#include <map>

#include "app/vectors/stored_keys.hpp"

namespace fhegpu::io {

/// A whole folder of TFHE-rs's test vectors, whose files all have the shapes that its keys call
/// for.
class StoredVectors final : public StoredKeys {
 public:
  /// Only the keys must be there. Throws InputError.
  StoredVectors(std::filesystem::path folder, const std::optional<Parameters>& declared,
                const Conventions& conventions);

  /// The words of a ciphertext's file, with a narrower scalar at their top; null if it is absent.
  [[nodiscard]] const std::vector<Word>* find(const std::string& name) const;

 private:
  std::map<std::string, std::vector<Word>> ciphertexts_;
};

}  // namespace fhegpu::io
