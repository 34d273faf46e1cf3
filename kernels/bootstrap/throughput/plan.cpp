// Says which shapes the throughput kernels take, and cuts a batch into waves of one thread block on
// each multiprocessor.

#include "kernels/bootstrap/throughput/plan.hpp"

#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

u32 subbatch_size_of(const BootstrapShape& shape) {
  return shape.multi_bit() ? tuned::kBundledCiphertexts : tuned::kThroughputCiphertexts;
}

/// Returns the blocks, or the clusters, that run at once. A block takes all the registers of a
/// multiprocessor.
u32 wave_subbatches(const RotationProblem& problem) {
  return problem.device.clusters(subbatch_size_of(problem.shape) / tuned::kThroughputCiphertexts);
}

}  // namespace

std::vector<Settings> ThroughputPlan::search_space(const RotationProblem& problem) {
  const BootstrapShape& shape = problem.shape;
  const bool has_shape =
      shape.multi_bit() ? problem.key.interleaved : fft::half_words_suffice(shape);
  return std::vector<Settings>(problem.suits_tuned_kernels() && has_shape ? 1 : 0);
}

double ThroughputPlan::predict(const RotationProblem& problem, const Settings& /*settings*/) {
  // The share of the FP64 pipe's cycles in which these kernels do the arithmetic that is counted.
  constexpr double kBusy = 0.68;
  const StepWork work{tuned::kThroughputCiphertexts,
                      tuned::kThroughputCiphertexts * arithmetic_cycles(problem) / kBusy};
  return with_split_tail(problem,
                         size_t{wave_subbatches(problem)} * subbatch_size_of(problem.shape),
                         [&](size_t count) { return step_microseconds(problem, count, work); });
}

ThroughputPlan ThroughputPlan::of(const RotationProblem& problem, const Settings& /*settings*/) {
  const u32 subbatch_size = subbatch_size_of(problem.shape);
  return {Schedule::with_split_tail(problem, subbatch_size, wave_subbatches(problem)),
          subbatch_size};
}

}  // namespace fhegpu::kernels::bootstrap
