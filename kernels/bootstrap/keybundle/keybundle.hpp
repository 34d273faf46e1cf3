#pragma once

// The launchers of the kernels that write keybundles to global memory.
//
// A multi-bit step takes g key bits, and the key has 2^g GGSWs for it, its terms. The step's
// keybundle is the one GGSW by which it multiplies a ciphertext's accumulator:
//
//     keybundle = sum over terms j of GGSW_j * X^degree_j
//
// The degrees come from the ciphertext, so every ciphertext has keybundles of its own. But they do
// not depend on the accumulator, so the whole GPU can form them ahead of a blind rotation that
// keeps only a few blocks busy. Each launcher writes them for `count` ciphertexts, as
// [ciphertext][step].

#include "kernels/core/device_limits.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/core/modulus_switch.hpp"
#include "kernels/core/portable.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ntt/residues.hpp"
#include "kernels/ntt/tables.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels::bootstrap {

/// Queues exact keybundles, from a key of coefficients that is aligned to 16 bytes (exact.cu).
void keybundles(const CoefficientGgsws<const u64>& key, const Degrees& degrees, u32 count,
                const CoefficientGgsws<u64>& bundles, const DeviceLimits& device,
                StreamView stream);

/// The work of forming the keybundles of `steps` steps for `count` ciphertexts, as FFT spectra.
/// `key` and `degrees` start at the first of those steps.
struct FourierBundling {
  FourierGgsws key;
  fft::FourierTables tables;
  Degrees degrees;
  u32 count;
  u32 steps;
  FourierGgsws bundles;  ///< The output, as key.bundles() describes it.
};

/// Queues keybundles as an FFT bootstrap reads them, from a key in SlotOrder::kNatural
/// (fourier.cu). With `may_vary`, some batch sizes take a faster kernel that rounds differently. An
/// exact key always may, since its rounding errors never reach the outputs.
void fourier_keybundles(const FourierBundling& work, StreamView stream, bool may_vary = false);

/// How far a running kernel has got with writing keybundles.
struct BundleProgress {
  /// For each step, the warps that have written their share. Null if there is nothing to wait for.
  u32* finished_warps = nullptr;
  u32 warps_per_step = 0;
};

/// Queues a kernel that writes the keybundles of an interleaved key step by step, on as many
/// multiprocessors as `blocks` (streamed.cu). The next kernel in the stream may overlap it and
/// follow its progress in `step_counters`, which switch_modulus() has zeroed. As the writer never
/// waits for the reader, any order in which a GPU runs the two will do. The kernel needs compute
/// capability 9.0.
BundleProgress stream_keybundles(const FourierBundling& work, u32 blocks, u32* step_counters,
                                 StreamView stream);

/// The work of forming the keybundles of `steps` steps for `count` ciphertexts, as NTT spectra.
struct IntegerBundling {
  ntt::Ggsws key;
  ntt::Tables tables;
  Degrees degrees;
  u32 count;
  u32 steps;
  ntt::Cell* bundles;  ///< The output: GGSWs laid out like the key's, as [ciphertext][step].
};

/// Queues keybundles as the integer bootstrap reads them (integer.cu).
void integer_keybundles(const IntegerBundling& work, StreamView stream);

}  // namespace fhegpu::kernels::bootstrap
