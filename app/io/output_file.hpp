#pragma once

#include <filesystem>
#include <string_view>

namespace fhegpu::io {

/// The name that stands for standard output.
inline constexpr std::string_view kStandardOutput = "-";

/// Throws InputError if write_file() is bound to fail, so that long work is not lost to a typo.
void require_writable(const std::filesystem::path& file);

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Replaces the file in one step: it is never seen half written. Throws InputError.
void write_file(const std::filesystem::path& file, std::string_view contents);

}  // namespace fhegpu::io
