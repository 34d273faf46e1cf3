#pragma once

#include <span>

#include "kernels/core/portable.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Queues the writing of the digest of core/digest.hpp. Both arguments are in device memory.
void write_digest(std::span<const u32> words, u64* digest, StreamView stream);

}  // namespace fhegpu::kernels
