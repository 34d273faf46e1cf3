#pragma once

#include "kernels/bit_reverse/shape.hpp"
#include "kernels/core/scratch.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Moves element i of each array to the index whose bits are those of i reversed. The output is the
/// input or lies apart from it. Both are aligned to their element size, or to 16 bytes if that is
/// less.
void bit_reverse(const BitReversalShape& shape, const void* input, void* output, StreamView stream);

/// The same for arrays on the host or the device. A host output is staged in the scratch. The call
/// returns at once unless host memory is pageable, where CUDA's copies wait.
void bit_reverse_anywhere(const BitReversalShape& shape, const void* input, void* output,
                          Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
