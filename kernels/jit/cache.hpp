#pragma once

// The files in which compiled kernels and tuning outlast a process. Whatever goes wrong with them
// only makes an entry count as missing, so it costs the time to make the entry again.
//
// An entry is one file, named by the SHA-256 of its key. Its first line is the SHA-256 of the key
// and the contents together, which exposes a damaged file and one that was renamed. A writer fills
// a file of its own and then renames it, so any number of processes can share a folder without a
// lock. An entry is code that the GPU will run, so a file is believed only if no other user can
// have written it.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fhegpu::kernels::jit {

/// Returns the SHA-256 of some bytes, in hexadecimal.
std::string sha256(std::string_view bytes);

/// One folder of entries.
class Cache {
 public:
  /// An empty `folder` makes a cache that keeps nothing.
  Cache(std::filesystem::path folder, size_t most_bytes)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  /// Returns the cache called `name` under FHEGPU_CACHE_DIR or, if that is not set, under `fhegpu`
  /// in the user's cache directory.
  static Cache of_user(const char* name, size_t most_bytes);

  [[nodiscard]] std::optional<std::string> read(std::string_view key) const;

  /// Stores an entry, and then removes the least recently read ones until the folder is within its
  /// limit. Returns the error that kept the entry from being stored, if there was one.
  std::error_code write(std::string_view key, std::string_view contents) const;

  [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;

 private:
  void trim() const;

  std::filesystem::path folder_;
  size_t most_bytes_;
};

}  // namespace fhegpu::kernels::jit
