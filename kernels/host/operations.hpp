#pragma once

// The operations on the host's threads. They use the same arithmetic and views as the GPU's
// kernels.

#include "kernels/bit_reverse/shape.hpp"
#include "kernels/bootstrap/arguments.hpp"
#include "kernels/core/degrees.hpp"
#include "kernels/host/threads.hpp"
#include "kernels/rand/random_integers.hpp"
#include "kernels/rng/request.hpp"

namespace fhegpu::kernels::host {

/// The key is in TFHE-rs's layout.
void keyswitch(Threads threads, const KeyswitchShape& shape, const u64* key, LweInputs inputs,
               size_t count, LweOutputs outputs);

void switch_modulus(const BootstrapShape& shape, ModulusSwitch kind, LweInputs inputs, size_t count,
                    const Degrees& degrees);

void bootstrap(Threads threads, const BootstrapShape& shape, const BootstrapKey& key,
               const BootstrapInputs& inputs, size_t count, const BootstrapOutputs& outputs);

void keybundles(Threads threads, const u64* key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles);
/// Formed in the Fourier domain, and transformed back.
void keybundles(Threads threads, const BootstrapKey& key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles);

/// Writes LWEs under the large key.
void encrypted_rand(Threads threads, const BootstrapShape& shape, const RandomIntegers& integers,
                    const BootstrapKey& key, const AesStream& masks, u64* outputs);

void generate_random(Threads threads, const RngRequest& request, void* values);

/// `input` and `output` are the same array, or apart.
void bit_reverse(Threads threads, const BitReversalShape& shape, const u32* input, u32* output);

}  // namespace fhegpu::kernels::host
