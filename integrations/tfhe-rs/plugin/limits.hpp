// The sets and sizes that TFHE-rs's CUDA backend takes. It reports every error by aborting the
// process, so the plugin must know its limits beforehand. Each function here throws Refusal for
// what is past them.

#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "fhegpu/plugin.h"

namespace fhegpu::tfhe_rs {

/// Becomes FHEGPU_UNSUPPORTED, with its text as the reason.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require_keyswitch(const fhegpu_parameters& set, size_t count);
/// Takes the parameters of a bootstrap on the 64-bit torus, or those of a squash.
void require_bootstrap(const fhegpu_parameters& set, std::uint32_t gpu);
void require_compression(const fhegpu_parameters& set);
void require_decompression(const fhegpu_parameters& set);

/// Refuses a key or an array of ciphertexts whose words the backend's offsets cannot count.
void require_addressable(size_t words);

/// Refuses an allocation that the GPU's free memory cannot hold.
void require_memory(size_t bytes, std::uint32_t gpu);

}  // namespace fhegpu::tfhe_rs
