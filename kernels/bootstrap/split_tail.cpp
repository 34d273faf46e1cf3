#include "kernels/bootstrap/split_tail.hpp"

#include <algorithm>

namespace fhegpu::kernels {

u32 SplitTail::waves() const {
  return static_cast<u32>(ceil_div(subbatches * segments, wave_subbatches));
}

size_t SplitTail::duration(u32 launch_steps) const {
  return waves() * (ceil_div(steps, segments) + launch_steps);
}

Wave SplitTail::wave(u32 index, GlweOutputs saved_accumulators) const {
  const auto range = [&](u32 segment, u32 first_subbatch, u32 most) -> StepRange {
    if (segment == segments || most == 0) return {};
    const u32 first_step = steps * segment / segments;
    return {.first_subbatch = first_subbatch,
            .subbatches = std::min(most, subbatches - first_subbatch),
            .first_step = first_step,
            .steps = steps * (segment + 1) / segments - first_step};
  };
  // Earlier launches ran this many pairs of a subbatch and a segment.
  const u32 done = index * wave_subbatches;
  const u32 segment = done / subbatches;
  const StepRange first = range(segment, done % subbatches, wave_subbatches);
  return {{first, range(segment + 1, 0, wave_subbatches - first.subbatches)}, saved_accumulators};
}

SplitTail split_tail(size_t batch, u32 subbatch_size, u32 wave_subbatches, u32 steps,
                     u32 launch_steps) {
  const size_t wave = size_t{wave_subbatches} * subbatch_size;
  if (batch < wave) return {};
  const auto count = static_cast<u32>(wave + batch % wave);
  SplitTail best{.count = count,
                 .subbatches = static_cast<u32>(ceil_div(count, subbatch_size)),
                 .wave_subbatches = wave_subbatches,
                 .steps = steps};
  // With a segment for each block of a wave every launch is full, so more cannot help.
  for (SplitTail tail = best; tail.segments <= std::min(steps, wave_subbatches); ++tail.segments) {
    if (tail.duration(launch_steps) < best.duration(launch_steps)) best = tail;
  }
  return best.segments > 1 ? best : SplitTail{};
}

}  // namespace fhegpu::kernels
