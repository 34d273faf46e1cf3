#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace fhegpu::io {

/// The name that stands for standard output.
inline constexpr std::string_view kStandardOutput = "-";

/// Throws InputError if write_file() is bound to fail or would replace one of `inputs`, so that no
/// work is lost to a typo.
void require_writable(const std::filesystem::path& file,
                      const std::vector<std::string>& inputs = {});

/// Standard output, a pipe or a device, which is written once rather than replaced.
bool is_stream(const std::filesystem::path& file);

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// With its parents, unless it is there. Throws InputError.
void create_folder(const std::filesystem::path& folder);

/// From here on only write_file() reaches standard output; other writes go to standard error.
void reserve_standard_output();

/// Replaces the file in one step: it is never seen half written. Throws InputError.
void write_file(const std::filesystem::path& file, std::string_view contents);

}  // namespace fhegpu::io
