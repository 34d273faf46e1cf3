#pragma once

#include <string_view>

#include "app/params/sets.hpp"

namespace fhegpu::io {

/// The set with this short name, TFHE-rs 1.7 constant or alias, in any letter case; or null.
const BuiltinSet* find_builtin(std::string_view name);

/// The short name or TFHE-rs constant that is spelt most like `name`.
std::string_view nearest_builtin(std::string_view name);

}  // namespace fhegpu::io
