#pragma once

#include <filesystem>

#include "app/harness/result.hpp"

namespace fhegpu::io {

/// Writes a failed case's evidence to a folder of its own in `parent`, and returns that folder: a
/// file of little-endian values for each array, and `index.json`, which describes them.
std::filesystem::path write_dump(const std::filesystem::path& parent, const CaseResult& result,
                                 const Diff& diff);

}  // namespace fhegpu::io
