// Cuts a batch into waves of the fixed-shape kernel, and adds up their times. search_space.cpp has
// the rest of FixedPlan.

#include "kernels/bootstrap/fixed_shape/plan.hpp"

#include "kernels/bootstrap/fixed_shape/built_in.hpp"
#include "kernels/bootstrap/fixed_shape/step_cost.hpp"
#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {

namespace fixed_shape {

Config config_of(const RotationProblem& problem, const Settings& settings) {
  return config_of(StepShape::of(problem.shape, problem.key),
                   problem.key.primes > 0 ? Arithmetic::kInteger : Arithmetic::kFft, settings);
}

bool is_built_in(const Config& config) { return kBuiltIn.index_of(config) < kBuiltIn.count; }

}  // namespace fixed_shape

namespace {

/// How much longer a step takes with Settings::reproducible, by a count of its instructions: the
/// selections at the start of each pass, the unfused products, and the longer inverse column pass.
constexpr double kReproducibleSlowdown = 1.1;

/// Returns the thread blocks, or clusters, that the GPU runs at once.
u32 wave_subbatches(const Settings& settings, const DeviceLimits& device) {
  return device.clusters(settings.cluster_blocks) * settings.blocks_per_multiprocessor;
}

size_t bundle_bytes_of(const RotationProblem& problem, const Settings& settings) {
  return settings.reads_bundles * problem.shape.steps() * problem.key.ggsw_bytes(problem.shape);
}

}  // namespace

u32 FixedPlan::busiest_blocks(const Settings& settings, const DeviceLimits& device, size_t count) {
  const size_t subbatches = ceil_div(count, settings.ciphertexts);
  return static_cast<u32>(
      std::min<size_t>(settings.blocks_per_multiprocessor,
                       ceil_div(subbatches, device.clusters(settings.cluster_blocks))));
}

double FixedPlan::predict(const RotationProblem& problem, const Settings& settings) {
  const fixed_shape::Config config = fixed_shape::config_of(problem, settings);
  const auto time_of = [&](size_t count) {
    const u32 blocks = busiest_blocks(settings, problem.device, count);
    StepWork work{
        .ciphertexts = static_cast<double>(blocks * config.ciphertexts) / config.cluster_blocks,
        .cycles = 0,
        .reads_bundles = config.reads_bundles != 0,
        .bundles_may_vary = config.reproducible == 0};
    for (const fixed_shape::CostTerm& term : fixed_shape::step_cost(config, blocks)) {
      work.cycles += term.cycles();
    }
    if (config.reproducible != 0) work.cycles *= kReproducibleSlowdown;
    return step_microseconds(problem, count, work);
  };
  if (config.reads_bundles != 0)
    return in_waves(problem, of(problem, settings).schedule.chunk, time_of);
  return with_split_tail(
      problem, size_t{wave_subbatches(settings, problem.device)} * config.ciphertexts, time_of);
}

FixedPlan FixedPlan::of(const RotationProblem& problem, const Settings& settings) {
  const u32 subbatches = wave_subbatches(settings, problem.device);
  const size_t bundle_bytes = bundle_bytes_of(problem, settings);
  return {.schedule = bundle_bytes > 0
                          ? Schedule::of_waves(problem, subbatches, bundle_bytes)
                          : Schedule::with_split_tail(problem, settings.ciphertexts, subbatches),
          .config = fixed_shape::config_of(problem, settings),
          .bundle_bytes = bundle_bytes};
}

}  // namespace fhegpu::kernels::bootstrap
