#include "kernels/jit/cache.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels::jit {
namespace {

namespace fs = std::filesystem;

/// The names of entries, and of the files that are to become entries, start with this. No other
/// file is ever removed.
constexpr std::string_view kPrefix = "entry-";

/// Closes a file descriptor, unless that is the -1 of a call that failed.
struct Descriptor {
  int number;

  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Returns the folder that an environment variable names, or an empty path. A set-user-ID program
/// gets none, since its caller must not choose where it writes.
fs::path folder_in(const char* variable) {
  const char* const value = secure_getenv(variable);
  return value == nullptr ? "" : value;
}

/// Returns an entry's first line.
std::string checksum_line(std::string_view key, std::string_view contents) {
  return sha256(sha256(key).append(contents)) + "\n";
}

/// Makes a folder and those above it that are missing, for this user alone.
void make_private_folders(const fs::path& folder) {
  fs::path partial;
  for (const fs::path& part : folder) mkdir((partial /= part).c_str(), S_IRWXU);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  char text[2 * sizeof(digest) + 1];
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest) ==
          nullptr ||
      OPENSSL_buf2hexstr_ex(text, sizeof(text), nullptr, digest, sizeof(digest), '\0') != 1) {
    throw Failure("OpenSSL could not compute SHA-256");
  }
  return text;
}

Cache Cache::of_user(const char* name, size_t most_bytes) {
  fs::path root = folder_in("FHEGPU_CACHE_DIR");
  // The XDG Base Directory Specification has a relative path ignored.
  if (const fs::path xdg = folder_in("XDG_CACHE_HOME"); root.empty() && xdg.is_absolute()) {
    root = xdg / "fhegpu";
  }
  if (const fs::path home = folder_in("HOME"); root.empty() && home.is_absolute()) {
    root = home / ".cache/fhegpu";
  }
  return {root.empty() ? root : root / name, most_bytes};
}

fs::path Cache::path_of(std::string_view key) const {
  return folder_ / std::string(kPrefix).append(sha256(key));
}

std::optional<std::string> Cache::read(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  // Without O_NONBLOCK, a FIFO in the entry's place would make this wait for ever.
  const Descriptor file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (file.number < 0 || fstat(file.number, &status) != 0) return std::nullopt;
  const bool is_private = status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  if (!S_ISREG(status.st_mode) || !is_private ||
      static_cast<size_t>(status.st_size) > most_bytes_) {
    return std::nullopt;
  }
  std::string bytes(status.st_size, '\0');
  if (::read(file.number, bytes.data(), bytes.size()) != status.st_size) return std::nullopt;
  std::string contents = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(checksum_line(key, contents))) return std::nullopt;
  // trim() goes by this time.
  futimens(file.number, nullptr);
  return contents;
}

std::error_code Cache::write(std::string_view key, std::string_view contents) const {
  if (folder_.empty()) return std::make_error_code(std::errc::no_such_file_or_directory);
  make_private_folders(folder_);
  const fs::path path = path_of(key);
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.number < 0) return last_error();
  const std::string bytes = checksum_line(key, contents).append(contents);
  // A write that stops short, as on a full disk, sets no errno.
  errno = ENOSPC;
  if (::write(file.number, bytes.data(), bytes.size()) != std::ssize(bytes) ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const std::error_code error = last_error();
    unlink(draft.c_str());
    return error;
  }
  trim();
  return {};
}

void Cache::trim() const {
  struct File {
    fs::file_time_type last_read;
    size_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  // Other processes may remove files meanwhile, so no call here throws.
  std::error_code error;
  for (fs::directory_iterator next(folder_, error); next != fs::end(next); next.increment(error)) {
    if (!next->path().filename().string().starts_with(kPrefix)) continue;
    const size_t bytes = next->file_size(error);
    if (!error) files.push_back({next->last_write_time(error), bytes, next->path()});
  }
  std::ranges::sort(files, std::greater(), &File::last_read);
  size_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    if (total > most_bytes_) fs::remove(file.path, error);
  }
}

}  // namespace fhegpu::kernels::jit
