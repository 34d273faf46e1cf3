#pragma once

#include "kernels/rng/request.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// `values` is aligned to 16 bytes.
void generate_random(const RngRequest& request, void* values, StreamView stream);

}  // namespace fhegpu::kernels
