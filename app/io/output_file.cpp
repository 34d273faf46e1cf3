#include "app/io/output_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>

#include <fmt/format.h>
#include <unistd.h>

#include "app/model/error.hpp"

namespace fhegpu::io {
namespace {

namespace fs = std::filesystem;

std::FILE* standard_output = stdout;

InputError cannot_write(const fs::path& file, int error) {
  return InputError(fmt::format("cannot write {}: {}", file.string(), std::strerror(error)));
}

/// Where a symbolic link leads, so that the link survives.
fs::path target_of(const fs::path& file) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(file, error), error);
  if (error) throw cannot_write(file, error.value());
  return target;
}

/// Writes and closes the stream. Returns false, with errno set, if either fails.
bool write_and_close(std::FILE* stream, std::string_view contents) {
  const bool written = std::fwrite(contents.data(), 1, contents.size(), stream) == contents.size();
  return std::fclose(stream) == 0 && written;
}

/// The name is random, since process ids repeat across machines and containers that share a folder.
fs::path temporary_file_beside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / fmt::format(".fhegpu-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

bool is_stream(const fs::path& file) {
  std::error_code ignored;
  return file == kStandardOutput || fs::is_other(file, ignored);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw InputError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  }
}

void require_writable(const fs::path& file, const std::vector<std::string>& inputs) {
  if (is_stream(file)) return;
  for (const std::string& input : inputs) {
    if (std::error_code ignored; fs::equivalent(file, input, ignored)) {
      throw InputError(fmt::format("cannot write {}: it is also an input", file.string()));
    }
  }
  const fs::path target = target_of(file);
  if (std::error_code ignored; fs::is_directory(target, ignored)) throw cannot_write(file, EISDIR);
  if (access((target.parent_path() / "").c_str(), W_OK) != 0) throw cannot_write(file, errno);
}

bool same_file(const fs::path& a, const fs::path& b) {
  return a == b || (!is_stream(a) && !is_stream(b) && target_of(a) == target_of(b));
}

void reserve_standard_output() {
  std::FILE* const kept = fdopen(dup(STDOUT_FILENO), "w");
  if (kept == nullptr) throw cannot_write("standard output", errno);
  standard_output = kept;
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void write_file(const fs::path& file, std::string_view contents) {
  if (file == kStandardOutput) {
    if (std::fwrite(contents.data(), 1, contents.size(), standard_output) != contents.size() ||
        std::fflush(standard_output) != 0) {
      std::clearerr(standard_output);  // The exception reports it.
      throw cannot_write("standard output", errno);
    }
    return;
  }
  if (is_stream(file)) {
    std::FILE* const stream = std::fopen(file.c_str(), "w");
    if (stream == nullptr || !write_and_close(stream, contents)) throw cannot_write(file, errno);
    return;
  }
  const fs::path target = target_of(file);
  const fs::path temporary = temporary_file_beside(target);
  std::FILE* const stream = std::fopen(temporary.c_str(), "wx");
  if (stream == nullptr) throw cannot_write(file, errno);
  if (!write_and_close(stream, contents) || std::rename(temporary.c_str(), target.c_str()) != 0) {
    const int error = errno;
    std::remove(temporary.c_str());
    throw cannot_write(file, error);
  }
}

}  // namespace fhegpu::io
