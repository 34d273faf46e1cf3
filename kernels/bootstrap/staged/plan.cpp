#include "kernels/bootstrap/staged/plan.hpp"

#include <algorithm>

#include "kernels/bootstrap/any_shape/footprint.hpp"

namespace fhegpu::kernels {
namespace {

constexpr size_t kMostBundleBytes = size_t{1} << 30;

/// A tile holds a ciphertext's digits and its products.
size_t tile_bytes(const RotationProblem& problem, int log_slots, size_t ciphertexts = 1) {
  const size_t spectra = problem.shape.rows() + problem.shape.glwe_size * problem.key.limbs.count;
  return padded_bytes(ciphertexts * spectra << log_slots);
}

/// What a block may take if two are to share a multiprocessor.
size_t half_of_shared(const DeviceLimits& device) {
  return (device.shared_bytes_per_block - kReservedSharedBytes) / 2;
}

/// Each pass of the FFT that runs in global memory leaves smaller tiles.
int choose_log_tile_slots(const RotationProblem& problem) {
  int log_slots = exact_log2(problem.shape.slots()) - kTopBits;
  while (log_slots > kTopBits &&
         (log_slots > problem.tuning().log_tile_slots ||
          tile_bytes(problem, log_slots) > half_of_shared(problem.device))) {
    log_slots = FftPass::splitting(log_slots).log_part();
  }
  return log_slots;
}

/// A tile takes several ciphertexts, which share its loads of the key, once every block has one.
u32 choose_ciphertexts_per_tile(const RotationProblem& problem, int log_slots, u32 chunk,
                                u32 blocks) {
  const size_t tiles = size_t{chunk} * (problem.shape.slots() >> log_slots);
  const auto most =
      std::min<size_t>({problem.tuning().ciphertexts_per_block, chunk, ceil_div(tiles, blocks)});
  u32 ciphertexts = 1;
  while (2 * ciphertexts <= most &&
         tile_bytes(problem, log_slots, 2 * ciphertexts) <= half_of_shared(problem.device)) {
    ciphertexts *= 2;
  }
  return ciphertexts;
}

u32 choose_steps_per_launch(const RotationProblem& problem, u32 chunk) {
  if (!problem.shape.multi_bit()) return problem.shape.steps();
  const size_t room = std::min(kMostBundleBytes, problem.device.free_bytes / 4);
  const size_t step_bytes = chunk * problem.bundle_values() * sizeof(Complex);
  return static_cast<u32>(std::clamp<size_t>(room / step_bytes, 1, problem.shape.steps()));
}

}  // namespace

bool StagedPlan::supports(const RotationProblem& problem) {
  return tile_bytes(problem, choose_log_tile_slots(problem)) <=
         problem.device.shared_bytes_per_block;
}

StagedPlan StagedPlan::of(const RotationProblem& problem) {
  const int log_slots = choose_log_tile_slots(problem);
  const bool two_fit = tile_bytes(problem, log_slots) <= half_of_shared(problem.device);
  const u32 blocks = problem.device.multiprocessors * (two_fit ? 2 : 1);
  const size_t state_values = Footprint(problem.shape, problem.key.limbs).values();
  const size_t step_values = problem.shape.multi_bit() ? problem.bundle_values() : 0;
  const Schedule schedule =
      Schedule::of_waves(problem, blocks / 2, (state_values + step_values) * sizeof(Complex));
  const u32 per_tile = choose_ciphertexts_per_tile(problem, log_slots, schedule.chunk, blocks);
  const u32 steps = choose_steps_per_launch(problem, schedule.chunk);
  return {.schedule = schedule,
          .blocks = blocks,
          .shared_bytes = tile_bytes(problem, log_slots, per_tile),
          .log_tile_slots = log_slots,
          .ciphertexts_per_tile = per_tile,
          .state_values = state_values,
          .steps_per_launch = steps,
          .bundle_values = steps * step_values};
}

}  // namespace fhegpu::kernels
