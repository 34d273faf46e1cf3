#pragma once

#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/core/aes.hpp"
#include "kernels/rand/plan.hpp"

namespace fhegpu::kernels {

/// Writes [integer][block] LWE ciphertexts under the large key, with no gaps. `masks` is the stream
/// that the public seed hashes to.
void encrypted_rand(const RandPlan& plan, const BootstrapKey& key, const AesStream& masks,
                    u64* outputs, Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
