#pragma once

#include "kernels/bootstrap/wave.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

void launch_wide_classic(const Rotation& rotation, const Wave& wave, StreamView stream);
void launch_wide_multi_bit(const Rotation& rotation, const Wave& wave, StreamView stream);

}  // namespace fhegpu::kernels
