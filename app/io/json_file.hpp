#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace fhegpu::io {

inline constexpr std::size_t kMaxJsonDepth = 32;
/// Of an object or array, unless the caller allows more.
inline constexpr std::size_t kMaxJsonMembers = 4096;

/// Parses UTF-8 JSON, which may have comments and a byte-order mark but no repeated key.
/// Throws InputError with `source`, the line and the cause.
nlohmann::ordered_json parse_json(std::string_view text, const std::string& source,
                                  std::size_t max_members = kMaxJsonMembers);

/// Reads a file or pipe of at most `max_bytes`. Throws InputError.
std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes);

/// The same, and parses it as `parse_json` does.
nlohmann::ordered_json read_json_file(const std::filesystem::path& file, std::size_t max_bytes,
                                      std::size_t max_members = kMaxJsonMembers);

/// Adds a member whose name `object` must not have yet, and returns its value. The library's own
/// insertion first searches the members one by one, which is quadratic in a large object.
nlohmann::ordered_json& append_member(nlohmann::ordered_json& object, const std::string& name);

/// The text of a JSON file. Bytes that are no UTF-8, as a file's name may have, are replaced.
std::string json_text(const nlohmann::ordered_json& json);

/// A user's text as a message can show it: quoted, escaped, and cut short if long.
std::string excerpt(std::string_view text);

}  // namespace fhegpu::io
