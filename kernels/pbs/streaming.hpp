#pragma once

// How a narrow kernel and the kernel that streams its keybundles divide a GPU. The shares are those
// that were fastest on an H100.

#include "kernels/pbs/plan.hpp"

namespace fhegpu::kernels {

/// The most ciphertexts of one launch of `kernel`, in whole groups of kBundledCiphertexts.
size_t most_streamed(RotationKernel kernel, u32 multiprocessors);

/// The ciphertexts of each launch, if `count` are to take the fewest and most alike.
size_t streamed_wave(RotationKernel kernel, size_t count, u32 multiprocessors);

/// The blocks that write the keybundles for a launch of `count` ciphertexts.
u32 streaming_blocks(RotationKernel kernel, u32 count, u32 multiprocessors);

}  // namespace fhegpu::kernels
