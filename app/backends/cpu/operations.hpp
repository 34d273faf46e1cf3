#pragma once

// The kernels' operations on the host, threaded over the batch, from the same arithmetic and views.

#include "app/backends/cpu/fourier_key.hpp"
#include "app/backends/kernel_terms.hpp"
#include "kernels/rotation/rotation.hpp"

namespace fhegpu::cpu {

/// The key is in TFHE-rs's layout.
void keyswitch(const kernels::KeyswitchShape& shape, std::span<const Word> key,
               kernels::LweInputs inputs, size_t count, kernels::LweOutputs outputs);

/// Returns the array of a kernels::Degrees.
std::vector<Degree> switch_modulus(const kernels::BootstrapShape& shape,
                                   kernels::ModulusSwitch kind, kernels::LweInputs inputs,
                                   size_t count);

struct RotationBatch {
  kernels::BootstrapShape shape;
  kernels::ModulusSwitch modulus_switch;
  size_t count;
  kernels::LweInputs inputs;
  kernels::GlweInputs tables;
  size_t first_step = 0;
};

void blind_rotate(const FourierKey& key, const RotationBatch& batch, kernels::GlweOutputs outputs);
void bootstrap(const FourierKey& key, const RotationBatch& batch, kernels::LweOutputs outputs);

void keybundles(const kernels::CoefficientGgsws<const Word>& key, const kernels::Degrees& degrees,
                size_t count, const kernels::CoefficientGgsws<Word>& bundles);
/// Formed in the Fourier domain, and transformed back.
void keybundles(const FourierKey& key, const kernels::Degrees& degrees, size_t count,
                const kernels::CoefficientGgsws<Word>& bundles);

/// Writes LWEs under the large key.
void encrypted_rand(const FourierKey& key, const Parameters& set, const RandomIntegers& request,
                    std::span<Word> outputs);

/// `input` and `output` are the same array, or apart.
void bit_reverse(const BitReverseTask& shape, const std::uint32_t* input, std::uint32_t* output);

}  // namespace fhegpu::cpu
