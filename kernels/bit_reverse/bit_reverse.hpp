#pragma once

#include "kernels/bit_reverse/plan.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Nothing unless the output is on the host, which is then staged on the device.
size_t bit_reverse_scratch_bytes(const BitReversal& reversal);

/// Moves element i of each array to the index whose bits are those of i reversed.
///
/// Input and output may each be on the host or the device. Device arrays are aligned to their
/// element size, or to 16 bytes if that is less. The call returns at once unless host memory is
/// pageable, where CUDA's copies wait. Throws as plan_bit_reversal() does.
void bit_reverse(const BitReversal& reversal, Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
