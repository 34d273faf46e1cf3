#pragma once

// The keybundle of a step is the sum over its terms of GGSW * X^degree. Each launcher writes every
// step's bundle for each of `count` ciphertexts, as [ciphertext][step].

#include "kernels/core/degrees.hpp"
#include "kernels/core/device_limits.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Exact, as coefficients. The key is aligned to 16 bytes.
void keybundles(const CoefficientGgsws<const u64>& key, const Degrees& degrees, u32 count,
                const CoefficientGgsws<u64>& bundles, const DeviceLimits& device,
                StreamView stream);

struct FourierBundling {
  FourierGgsws key;
  FourierTables tables;
  Degrees degrees;
  u32 count;
  u32 steps;
  FourierGgsws bundles;  ///< From key.bundles().
};

/// As a bootstrap uses them, from a key in natural order.
void fourier_keybundles(const FourierBundling& work, StreamView stream);

}  // namespace fhegpu::kernels
