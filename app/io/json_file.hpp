#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace fhegpu::io {

inline constexpr std::size_t kMaxJsonDepth = 32;
/// An ordered object is searched linearly, so building a huge one would take quadratic time.
inline constexpr std::size_t kMaxJsonMembers = 4096;

/// Parses UTF-8 JSON, which may have comments and a byte-order mark but no repeated key.
/// Throws InputError with `source`, the line and the cause.
nlohmann::ordered_json parse_json(std::string_view text, const std::string& source);

/// Reads a file or pipe of at most `max_bytes` and parses it as `parse_json` does.
nlohmann::ordered_json read_json_file(const std::filesystem::path& file, std::size_t max_bytes);

/// The text of a JSON file. Bytes that are no UTF-8, as a file's name may have, are replaced.
std::string json_text(const nlohmann::ordered_json& json);

/// A user's text as a message can show it: quoted, escaped, and cut short if long.
std::string excerpt(std::string_view text);

}  // namespace fhegpu::io
