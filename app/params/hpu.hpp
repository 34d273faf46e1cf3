#pragma once

#include <string>
#include <vector>

#include "app/io/json_field.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::io {

/// Whether this object is the configuration of TFHE-rs's HPU mock-up.
bool is_hpu_configuration(const Field& object);

/// Reads its KeySwitch32 set. The rest of it describes the hardware. The result has no name yet.
Parameters read_hpu_configuration(const Field& object, std::vector<std::string>& warnings);

}  // namespace fhegpu::io
