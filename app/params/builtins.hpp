#pragma once

// The built-in parameter sets, which are the JSON files of params/ compiled into the executable,
// and their lookup by short name or by the name of TFHE-rs's constant.

#include <span>
#include <string_view>

#include "app/params/sets.hpp"

namespace fhegpu::params {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// Returns the files of params/. app/CMakeLists.txt generates the definition.
std::span<const EmbeddedFile> embedded_parameter_files();

/// Returns the set with this short name, TFHE-rs 1.7 constant or alias, in any letter case, or null
/// if there is none.
const BuiltinSet* find_builtin(std::string_view name);

/// Returns the short name or TFHE-rs constant that is spelt most like `name`.
std::string_view nearest_builtin(std::string_view name);

}  // namespace fhegpu::params
