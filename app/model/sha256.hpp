#pragma once

#include <filesystem>
#include <string>

namespace fhegpu {

/// A file's digest, in hexadecimal.
std::string sha256_of(const std::filesystem::path& file);
std::string sha256_of_text(std::string_view bytes);

}  // namespace fhegpu
