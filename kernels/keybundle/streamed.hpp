#pragma once

#include "kernels/keybundle/bundle_progress.hpp"
#include "kernels/keybundle/keybundle.hpp"

namespace fhegpu::kernels {

/// Writes the keybundles of an interleaved key step by step, on as many multiprocessors as
/// `blocks`. The next kernel in the stream may overlap this one and follow its progress in
/// `step_counters`, which switch_modulus() has zeroed. As this kernel never waits for that one, any
/// order in which a GPU runs the two will do. Needs compute capability 9.0.
BundleProgress stream_keybundles(const FourierBundling& work, u32 blocks, u32* step_counters,
                                 StreamView stream);

}  // namespace fhegpu::kernels
