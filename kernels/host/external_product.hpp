#pragma once

#include "kernels/bootstrap/rotation.hpp"

namespace fhegpu::kernels::host {

/// Multiplies the spectra of one ciphertext's digits, as [row][slot], by a step's GGSW or
/// keybundle. The products are [column][slot].
void multiply_slots(const Rotation& rotation, u32 step, Complex* digits, Complex* products);

}  // namespace fhegpu::kernels::host
