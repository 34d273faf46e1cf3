#pragma once

#include "app/io/json_field.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::io {

inline constexpr size_t kMaxLweDimension = 16384;
inline constexpr size_t kMaxGlweDimension = 8;
inline constexpr size_t kMinPolynomialSize = 256;
inline constexpr size_t kMaxPolynomialSize = 65536;
inline constexpr size_t kMinGroupingFactor = 2;
inline constexpr size_t kMaxGroupingFactor = 4;

/// The fields that `read_values` reads, and `others`.
Names value_fields_and(const Names& others);

/// Reads and checks what every shape of file has: dimensions, noise, decompositions and plaintext
/// moduli. Their ranges depend on the grouping factor and KeySwitch32 modulus already in `set`.
void read_values(const Field& object, Parameters& set);

/// Refuses any ciphertext modulus but 2^64.
void require_native_modulus(const Field& modulus);

}  // namespace fhegpu::io
