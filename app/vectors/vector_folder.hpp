#pragma once

#include <filesystem>

#include "app/model/ciphertexts.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::io {

/// Writes objects as the CBOR files of TFHE-rs's test vectors, byte for byte. Names have no suffix.
class VectorFolder {
 public:
  /// Creates the folder. Throws InputError if it cannot, and BackendError if the disk or the
  /// host's memory is too small for the set's keys.
  VectorFolder(std::filesystem::path folder, Parameters set);

  void write_secret_key(const std::string& name, std::span<const Word> bits) const;
  void write_large_lwe(const std::string& name, std::span<const Word> lwe) const;
  void write_small_lwe(const std::string& name, std::span<const Word> lwe) const;
  void write_switched_lwe(const std::string& name, std::span<const Degree> degrees) const;
  void write_lwe_list(const std::string& name, const LweList& lwes) const;
  void write_glwe(const std::string& name, std::span<const Word> glwe) const;
  void write_ggsw(const std::string& name, std::span<const Word> ggsw) const;
  void write_keyswitch_key(const std::string& name, std::span<const Word> key) const;
  void write_bootstrap_key(const std::string& name, std::span<const Word> key) const;

  /// Removes the file if it is there. Throws InputError if it cannot.
  void remove(const std::string& name) const;

 private:
  std::filesystem::path folder_;
  Parameters set_;
};

}  // namespace fhegpu::io
