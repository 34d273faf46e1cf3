#pragma once

#include "kernels/math/modulus_switch.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/types/ciphertexts.hpp"
#include "kernels/types/degrees.hpp"

namespace fhegpu::kernels {

void switch_modulus(const BootstrapShape& shape, ModulusSwitch kind, LweInputs inputs, size_t count,
                    const Degrees& degrees, StreamView stream);

}  // namespace fhegpu::kernels
