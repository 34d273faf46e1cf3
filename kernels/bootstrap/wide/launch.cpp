#include "kernels/bootstrap/chunk.hpp"
#include "kernels/bootstrap/wide/kernels.hpp"

namespace fhegpu::kernels {

void rotate(const WidePlan& plan, const Chunk& chunk, Scratch /*scratch*/, StreamView stream) {
  const auto launch_wide =
      chunk.rotation.shape.multi_bit() ? launch_wide_multi_bit : launch_wide_classic;
  chunk.switch_inputs(stream);
  chunk.for_each_wave(plan.subbatch_size,
                      [&](const Wave& wave) { launch_wide(chunk.rotation, wave, stream); });
}

}  // namespace fhegpu::kernels
