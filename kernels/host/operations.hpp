#pragma once

// The operations on the host's threads. They use the same arithmetic and views as the GPU's
// kernels.

#include "kernels/bit_reverse/shape.hpp"
#include "kernels/bootstrap/arguments.hpp"
#include "kernels/circuit/combination.hpp"
#include "kernels/core/companion_shapes.hpp"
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

void many_lut(Threads threads, const BootstrapShape& shape, const BootstrapKey& key,
              const BootstrapInputs& inputs, size_t count, u32 functions, u32 stride,
              LweOutputs outputs);

void reduce_drift(Threads threads, const DriftShape& shape, const u64* zeros, LweInputs inputs,
                  size_t count, LweOutputs outputs);

/// The key is in TFHE-rs's layout.
void pack(Threads threads, const PackingShape& shape, const u64* key, LweInputs inputs,
          size_t count, u64* list);
void decompress(Threads threads, const DecompressionShape& shape, const BootstrapKey& key,
                const u64* list, size_t count, LweOutputs outputs);

/// Transforms `count` GGSWs of wide words, a limb at a time.
void wide_to_fourier(Threads threads, const u64* source, size_t count, const BootstrapKey& target);
void squash(Threads threads, const SquashShape& shape, const BootstrapKey& key, LweInputs inputs,
            size_t count, LweOutputs outputs);
void rotate_wide(Threads threads, const SquashShape& shape, const BootstrapKey& key,
                 LweInputs inputs, GlweInputs tables, size_t count, GlweOutputs outputs);

/// `wires` are those after the input blocks.
void combine(Threads threads, const circuit::Combination& combination, LweInputs inputs,
             LweInputs wires, LweOutputs outputs);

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
