#include "app/io/output_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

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

bool write_to(const fs::path& file, std::string_view contents) {
  std::ofstream stream(file, std::ios::binary);
  stream << contents;
  stream.close();
  return !stream.fail();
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
      throw cannot_write("standard output", errno);
    }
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
