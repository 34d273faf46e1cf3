#pragma once

#include "kernels/core/key_encoding.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Writes stored rows of a key whole, with the masks of a seeded key drawn.
void expand_rows(const StoredRows& stored, u64* rows, StreamView stream);

}  // namespace fhegpu::kernels
