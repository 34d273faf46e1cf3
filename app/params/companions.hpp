#pragma once

#include "app/io/json_field.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::io {

/// Reads the companions among the members of TFHE-rs's `MetaParameters` or `Config` into the set
/// that it holds. One that cannot be read gives a warning, and leaves its error in the set.
void read_companions(const Field& holder, Parameters& set, std::vector<std::string>& warnings);

}  // namespace fhegpu::io
