#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace fhegpu::io {

/// A dot in a key nests a table, and toml++ recurses through those with no limit of its own.
inline constexpr std::size_t kMaxTomlDots = 4096;

/// Parses TOML into the JSON of the same structure, with each table's keys in sorted order. Throws
/// InputError with `source`, the line and the cause.
nlohmann::ordered_json parse_toml(std::string_view text, const std::string& source);

}  // namespace fhegpu::io
