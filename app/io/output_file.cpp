#include "app/io/output_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include <fmt/format.h>
#include <unistd.h>

#include "app/model/error.hpp"

namespace fhegpu::io {
namespace {

namespace fs = std::filesystem;

InputError cannot_write(const fs::path& file, int error) {
  return InputError(fmt::format("cannot write {}: {}", file.string(), std::strerror(error)));
}

/// A pipe or a device, which must be written rather than replaced.
bool is_stream(const fs::path& file) {
  std::error_code ignored;
  return fs::is_other(file, ignored);
}

/// Where a symbolic link leads, so that the link survives.
fs::path target_of(const fs::path& file) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(file, error), error);
  if (error) throw cannot_write(file, error.value());
  return target;
}

bool write_to(const fs::path& file, std::string_view contents) {
  std::ofstream stream(file, std::ios::binary);
  stream << contents;
  stream.close();
  return !stream.fail();
}

}  // namespace

void require_writable(const fs::path& file) {
  if (file == kStandardOutput || is_stream(file)) return;
  const fs::path target = target_of(file);
  if (std::error_code ignored; fs::is_directory(target, ignored)) throw cannot_write(file, EISDIR);
  if (access((target.parent_path() / "").c_str(), W_OK) != 0) throw cannot_write(file, errno);
}

bool same_file(const fs::path& a, const fs::path& b) {
  return a == b || (!is_stream(a) && !is_stream(b) && target_of(a) == target_of(b));
}

void write_file(const fs::path& file, std::string_view contents) {
  if (file == kStandardOutput) {
    if (!(std::cout << contents << std::flush)) throw cannot_write("standard output", errno);
    return;
  }
  if (is_stream(file)) {
    if (!write_to(file, contents)) throw cannot_write(file, errno);
    return;
  }
  const fs::path target = target_of(file);
  const fs::path draft = target.parent_path() / fmt::format(".fhegpu-{}.tmp", getpid());
  if (!write_to(draft, contents) || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    std::remove(draft.c_str());
    throw cannot_write(file, error);
  }
}

}  // namespace fhegpu::io
