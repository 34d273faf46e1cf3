#pragma once

// Reads the JSON in which a folder of test vectors or a batch declares its conventions: the rules,
// such as the range of a digit, in which correct implementations of TFHE differ.

#include <filesystem>

#include "app/io/json.hpp"
#include "app/model/conventions.hpp"
#include "fhegpu/plugin.h"

namespace fhegpu::vectors {

inline constexpr const char* kConventionsFile = "conventions.json";

/// Returns the conventions that the folder declares, or TFHE-rs's if it has no such file. Throws
/// InputError.
Conventions read_conventions(const std::filesystem::path& folder);

/// Reads an object whose members are named like a plugin's conventions and declarations, and
/// returns a plugin that has nothing but those. Throws InputError.
fhegpu_plugin read_declarations(const io::Field& object);

}  // namespace fhegpu::vectors
