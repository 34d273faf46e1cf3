#pragma once

#include <string>
#include <vector>

#include "app/io/json_field.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::io {

/// Whether this object is a `parameters.json` record of TFHE-rs's benchmarks.
bool is_benchmark_record(const Field& object);

/// Reads such a record, named after its alias. The alias also stands in for the fields that
/// records lack, and a warning lists what was assumed.
Parameters read_benchmark_record(const Field& record, std::vector<std::string>& warnings);

}  // namespace fhegpu::io
