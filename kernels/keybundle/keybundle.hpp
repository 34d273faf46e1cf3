#pragma once

// The keybundle of a step is the sum over its terms of GGSW * X^degree. Both launchers write every
// step's bundle for each of `count` ciphertexts, as [ciphertext][step].

#include "kernels/math/fourier_tables.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/types/degrees.hpp"
#include "kernels/types/ggsws.hpp"

namespace fhegpu::kernels {

/// Exact.
void keybundles(const CoefficientGgsws<const u64>& key, const Degrees& degrees, u32 count,
                const CoefficientGgsws<u64>& bundles, StreamView stream);

/// As a bootstrap uses them. `bundles` comes from key.bundles().
void fourier_keybundles(const BootstrapShape& shape, const FourierGgsws& key,
                        const FourierTables& tables, const Degrees& degrees, u32 count,
                        const FourierGgsws& bundles, StreamView stream);

}  // namespace fhegpu::kernels
