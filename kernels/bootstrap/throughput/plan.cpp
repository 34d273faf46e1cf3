// Says which shapes the throughput kernels take, and cuts a batch into waves of one thread block on
// each multiprocessor.

#include "kernels/bootstrap/throughput/plan.hpp"

#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// An instance of a throughput kernel. The kernels have one shape, so the cycles of a step are
/// simply as measured on an H100.
struct Instance {
  bool multi_bit;
  Settings settings;
  double step_cycles;
};

constexpr Instance kInstances[] = {
    {false, {.ciphertexts = 4}, 11700},
    {false, {.ciphertexts = 2, .reproducible = 1}, 6500},
    {true, {.cluster_blocks = 2, .ciphertexts = tuned::kBundledCiphertexts}, 34600},
    {true, {.cluster_blocks = 4, .ciphertexts = tuned::kBundledCiphertexts}, 20700},
};

/// Returns the blocks, or the clusters, that run at once. A block takes all the registers of a
/// multiprocessor.
u32 wave_subbatches(const RotationProblem& problem, const Settings& settings) {
  return problem.device.clusters(settings.cluster_blocks);
}

}  // namespace

std::vector<Settings> ThroughputPlan::search_space(const RotationProblem& problem) {
  const bool multi_bit = problem.shape.multi_bit();
  std::vector<Settings> space;
  if (!problem.suits_tuned_kernels() || (multi_bit && !problem.key.interleaved)) return space;
  for (const Instance& instance : kInstances) {
    if (instance.multi_bit == multi_bit && wave_subbatches(problem, instance.settings) > 0) {
      space.push_back(instance.settings);
    }
  }
  return space;
}

double ThroughputPlan::predict(const RotationProblem& problem, const Settings& settings) {
  const StepWork work{1.0 * settings.ciphertexts / settings.cluster_blocks,
                      std::ranges::find(kInstances, settings, &Instance::settings)->step_cycles};
  return with_split_tail(problem, size_t{wave_subbatches(problem, settings)} * settings.ciphertexts,
                         [&](size_t count) { return step_microseconds(problem, count, work); });
}

ThroughputPlan ThroughputPlan::of(const RotationProblem& problem, const Settings& settings) {
  return {
      Schedule::with_split_tail(problem, settings.ciphertexts, wave_subbatches(problem, settings)),
      settings};
}

}  // namespace fhegpu::kernels::bootstrap
