// The arithmetic of split tails, and the limits on a chunk: memory, 32-bit indices, and the
// watchdog of a GPU that drives a display.

#include "kernels/bootstrap/schedule.hpp"

#include <algorithm>

#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {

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
  // The launches go through all subbatches of segment 0, then of segment 1, and so on. The earlier
  // ones ran `done` of those pairs, and this one may straddle two segments.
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

namespace {

/// The most bytes that a chunk's degrees take, unless those of a single wave need more.
constexpr size_t kDegreeBytes = 64'000'000;

/// A chunk's state in global memory, such as its keybundles, is kept to one wave and to this many
/// bytes. More would seldom gain enough to be worth the memory, and 32-bit indices reach no further
/// than four times as much.
constexpr size_t kMostStateBytes = size_t{8} << 30;

/// Returns the most ciphertexts that one launch rotates within a second, which any watchdog allows.
size_t most_under_watchdog(const RotationProblem& problem) {
  // This assumes that a multiprocessor's arithmetic is busy in a quarter of its cycles, at 1 GHz.
  constexpr double kBusyCycles = 250e6;
  const double cycles =
      arithmetic_cycles(problem) * arithmetic_slowdown(problem) * problem.shape.steps();
  return static_cast<size_t>(kBusyCycles * problem.device.multiprocessors / cycles);
}

}  // namespace

Schedule Schedule::of_waves(const RotationProblem& problem, size_t wave, size_t state_bytes) {
  const size_t degree_bytes = Degrees::per_ciphertext(problem.shape) * sizeof(u32);
  const size_t room = problem.device.free_bytes / 2 / (state_bytes + degree_bytes);
  size_t chunk = std::min(room, std::max(wave, kDegreeBytes / degree_bytes));
  if (state_bytes > 0) chunk = std::min({chunk, wave, kMostStateBytes / state_bytes});
  const bool out_of_memory = state_bytes > 0 && chunk == 0;
  if (problem.device.has_watchdog) chunk = std::min(chunk, most_under_watchdog(problem));
  if (chunk > wave) chunk -= chunk % wave;
  return {.chunk = static_cast<u32>(std::max<size_t>(1, std::min(chunk, problem.count))),
          .wave = static_cast<u32>(wave),
          .out_of_memory = out_of_memory};
}

Schedule Schedule::with_split_tail(const RotationProblem& problem, u32 subbatch_size,
                                   u32 wave_subbatches) {
  Schedule schedule = of_waves(problem, size_t{subbatch_size} * wave_subbatches, 0);
  // The launches of a split tail are whole waves, which a watchdog may not allow.
  if (problem.device.has_watchdog && schedule.chunk < subbatch_size * wave_subbatches)
    return schedule;
  const SplitTail tail = split_tail(problem.count, subbatch_size, wave_subbatches,
                                    problem.shape.steps(), kLaunchSteps);
  const size_t tail_bytes = Scratch::measure(
      [&](Scratch& scratch) { return ChunkArrays(problem.shape, tail.count, true, scratch); });
  if (tail_bytes <= problem.device.free_bytes / 2) schedule.tail = tail;
  return schedule;
}

}  // namespace fhegpu::kernels::bootstrap
