#pragma once

// Reads the parameter sets of one JSON, TOML or Rust file. Every syntax is first converted to a
// JSON document, whose shape then decides which reader gets each part. A server key of TFHE-rs
// is handed on to server_key.hpp.

#include <filesystem>

#include "app/params/sets.hpp"

namespace fhegpu::params {

inline constexpr size_t kMaxParameterFileBytes = size_t{1} << 20;

enum class Syntax : std::uint8_t { kJson, kToml, kRust };

/// Returns the syntax that the file's extension names, if any. A file with another extension is
/// read as JSON.
std::optional<Syntax> syntax_of(const std::filesystem::path& file);

/// Returns every set in a file, in any shape of docs/reference/parameter-files.md. If `only` names
/// one of them, the others are left out where they have errors. Throws InputError.
LoadedSets read_parameter_file(const std::filesystem::path& file, const std::string& only = {});

}  // namespace fhegpu::params
