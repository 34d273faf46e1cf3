#pragma once

#include <filesystem>
#include <vector>

#include <nlohmann/json.hpp>

#include "app/io/json_field.hpp"
#include "app/model/words.hpp"

namespace fhegpu::io {

/// One of TFHE-rs's objects in a CBOR file: an array named `data`, and a few numbers around it.
class CborFile {
 public:
  /// Throws InputError, or BackendError if the host's memory is too small.
  explicit CborFile(const std::filesystem::path& file);

  /// A number by its path, as in `ciphertext_modulus.scalar_bits`.
  [[nodiscard]] Field operator[](std::string_view path) const { return root()[path]; }
  [[nodiscard]] Field root() const { return {numbers_, name_}; }

  std::vector<Word> data;

 private:
  std::string name_;
  nlohmann::ordered_json numbers_ = nlohmann::ordered_json::object();
};

}  // namespace fhegpu::io
