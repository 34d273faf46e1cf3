#pragma once

#include <filesystem>

#include "app/harness/run_results.hpp"
#include "app/io/json_field.hpp"

namespace fhegpu::io {

// Each throws an InputError that names the file, the field and the cause.
RunResults read_results(const std::filesystem::path& file);
RunResults read_results(const Field& document);
/// `context` stands in for keys that the case lacks.
CaseResult read_case(const Field& object, const RunContext& context);

}  // namespace fhegpu::io
