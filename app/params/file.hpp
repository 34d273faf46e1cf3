#pragma once

#include <filesystem>

#include "app/params/sets.hpp"

namespace fhegpu::io {

inline constexpr size_t kMaxParameterFileBytes = size_t{1} << 20;

/// Every set in a file, in any shape of docs/parameter-files.md. Throws InputError.
LoadedSets read_parameter_file(const std::filesystem::path& file);

}  // namespace fhegpu::io
