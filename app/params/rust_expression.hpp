#pragma once

// The expressions that TFHE-rs's parameter structs are written in, as the JSON that serde would
// make of their values. Nothing is evaluated but a sign and a shift.

#include <span>

#include <nlohmann/json.hpp>

#include "app/params/rust_tokens.hpp"

namespace fhegpu::io {

/// The fields of a struct expression, and the constant after its `..` if it has one.
struct RustStruct {
  nlohmann::ordered_json fields;
  std::string base;
};

/// Reads from an opening brace to its closing one, and drops those from `tokens`. Throws InputError
/// with `source`, the line and what was not understood.
RustStruct read_rust_struct(std::span<const RustToken>& tokens, const std::string& source);

}  // namespace fhegpu::io
