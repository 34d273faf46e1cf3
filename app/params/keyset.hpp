#pragma once

#include <string>
#include <vector>

#include "app/io/json_field.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::io {

/// The keyset of a program that Concrete has compiled, if the object is one or holds one.
std::optional<Field> find_keyset(const Field& object);

/// One set for each bootstrap key and the keyswitch key that leads to it. Several are called `name`
/// with the bootstrap key's id. A warning lists what was assumed.
std::vector<Parameters> read_keyset(const Field& keyset, const std::string& name,
                                    std::vector<std::string>& warnings);

}  // namespace fhegpu::io
