#pragma once

// Takes a parameter set from TFHE-rs's serialized CompressedServerKey, which states all of it but
// the noise.

#include <filesystem>

#include "app/params/sets.hpp"

namespace fhegpu::params {

/// Returns whether a file is meant as a serialized object of TFHE-rs, and not as text. It may still
/// be damaged, or of another type.
bool is_serialized_key(const std::filesystem::path& file);

/// Returns the file's one set, which is named after the file. Its noise is that of `client_key`, if
/// that is given. Otherwise it is that of the built-in set or companion of the same shape, and
/// where there is none, a warning says what was assumed. Throws InputError.
LoadedSets read_server_key(const std::filesystem::path& file,
                           const std::filesystem::path& client_key = {});

}  // namespace fhegpu::params
