// Cuts a batch into launches of the latency kernel, and divides the GPU between that kernel and the
// one that streams its keybundles.

#include "kernels/bootstrap/latency/plan.hpp"

#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// The tensor cores form the keybundles of this many ciphertexts at a time.
constexpr u32 kCiphertextsPerMma = tuned::kBundledCiphertexts;

/// A writer is a thread block that writes keybundles. Twelve writers just keep up with eight
/// ciphertexts in single blocks. More would run ahead of the rotation, and their keybundles would
/// be evicted from L2 before the rotation reads them.
constexpr u32 kWritersPerMma = 12;
/// These make the number of writers odd, if the GPU has room for all of them. Writers take the
/// parts of a step in turn (keybundle/streamed.cu), and parts differ in size. An odd number keeps a
/// writer from always getting large ones.
constexpr u32 kExtraWriters = 3;
/// This many writers just keep up with the most ciphertexts that rotate in clusters at once.
constexpr u32 kWritersForClusters = 57;

/// Splits the batch into the fewest launches of nearly equal size, each a multiple of 8
/// ciphertexts, that leave about half of the GPU to the writers. It returns that size.
size_t streamed_wave(const RotationProblem& problem, u32 blocks_per_ciphertext) {
  const u32 rotating = problem.device.multiprocessors * 6 / 11;
  const size_t most_mmas = std::max(1U, rotating / blocks_per_ciphertext / kCiphertextsPerMma);
  const size_t mmas = std::max<size_t>(1, ceil_div(problem.count, kCiphertextsPerMma));
  const size_t launches = ceil_div(mmas, most_mmas);
  return ceil_div(mmas, launches) * kCiphertextsPerMma;
}

}  // namespace

std::vector<Settings> LatencyPlan::search_space(const RotationProblem& problem) {
  if (!problem.suits_tuned_kernels()) return {};
  return {{.cluster_blocks = 1}, {.cluster_blocks = 2}};
}

double LatencyPlan::predict(const RotationProblem& problem, const Settings& settings) {
  const BootstrapShape& shape = problem.shape;
  const u32 blocks = settings.cluster_blocks;
  // The kernel has one shape, so the cycles of a step are simply as measured on an H100.
  StepWork work{.ciphertexts = 1.0 / blocks, .cycles = blocks == 1 ? 4150.0 : 3550.0};
  if (!shape.multi_bit()) {
    return with_split_tail(problem, problem.device.clusters(blocks),
                           [&](size_t count) { return step_microseconds(problem, count, work); });
  }
  const LatencyPlan plan = of(problem, settings);
  if (!plan.streams_bundles()) {
    work.reads_bundles = true;
    return in_waves(problem, plan.schedule.chunk,
                    [&](size_t count) { return step_microseconds(problem, count, work); });
  }
  // The writers run beside the rotation, so the slower of the two sets the time. One writer needs
  // this long for one step's keybundles of eight ciphertexts.
  constexpr double kWriterCycles = 47700;
  return in_waves(problem, plan.schedule.chunk, [&](size_t count) {
    const double writing = static_cast<double>(ceil_div(count, kCiphertextsPerMma)) *
                           kWriterCycles / plan.writing_blocks(static_cast<u32>(count));
    return step_microseconds(problem, count, {work.ciphertexts, std::max(work.cycles, writing)});
  });
}

LatencyPlan LatencyPlan::of(const RotationProblem& problem, const Settings& settings) {
  const BootstrapShape& shape = problem.shape;
  LatencyPlan plan{.schedule = {},
                   .blocks_per_ciphertext = settings.cluster_blocks,
                   .bundle_values = shape.multi_bit() ? shape.steps() * problem.bundle_values() : 0,
                   .step_counters = problem.key.interleaved ? shape.steps() : 0,
                   .multiprocessors = problem.device.multiprocessors};
  const u32 full_wave = problem.device.clusters(settings.cluster_blocks);
  if (shape.multi_bit()) {
    const size_t wave =
        plan.streams_bundles() ? streamed_wave(problem, settings.cluster_blocks) : full_wave;
    plan.schedule = Schedule::of_waves(problem, wave, plan.bundle_values * sizeof(Complex));
  } else {
    plan.schedule = Schedule::with_split_tail(problem, /*subbatch_size=*/1, full_wave);
  }
  return plan;
}

u32 LatencyPlan::writing_blocks(u32 count) const {
  const auto mmas = static_cast<u32>(ceil_div(count, kCiphertextsPerMma));
  const u32 wanted =
      blocks_per_ciphertext == 1 ? mmas * kWritersPerMma + kExtraWriters : kWritersForClusters;
  const u32 rotating = std::min(blocks_per_ciphertext * count, multiprocessors);
  return std::max(1U, std::min(wanted, multiprocessors - rotating));
}

}  // namespace fhegpu::kernels::bootstrap
