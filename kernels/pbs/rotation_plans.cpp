#include "kernels/pbs/rotation_plans.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib> // TUNE

#include "kernels/math/fft_pass.hpp"
#include "kernels/types/footprint.hpp"
#include "kernels/pbs/precision.hpp"
#include "kernels/types/tuned_shape.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/types/degrees.hpp"

namespace fhegpu::kernels {
namespace {
size_t tune(const char* name, size_t value) { const char* v = std::getenv(name); return v ? std::atol(v) : value; } // TUNE

/// Larger batches are cut into chunks, so that their switched inputs stay below this.
constexpr size_t kDegreeBytes = 64'000'000;
/// Ciphertexts of one block share each load of the key.
constexpr u32 kMostCiphertextsPerBlock = 4;
constexpr int kLargestTileLog = 9;
/// A staged chunk is at least this large, to share each read of the key from memory.
constexpr size_t kSmallestStagedChunk = 32;

bool is_tuned(const RotationProblem& problem) {
  return problem.shape.glwe_size == tuned::kGlweSize &&
         problem.shape.polynomial_size == tuned::kPolynomialSize && !problem.limbs.exact() &&
         problem.device.compute_capability >= 90 &&
         problem.device.shared_bytes_per_block >= tuned::kSharedBytes;
}

size_t bundle_bytes(const RotationProblem& problem) {
  const size_t ggsw_size = FourierGgsws::key(nullptr, problem.shape, problem.limbs).ggsw_size();
  return problem.shape.steps() * ggsw_size * sizeof(Complex);
}

/// Sets the chunk, in whole waves where there is room for several, and the scratch that it needs.
RotationPlan with_chunks(RotationPlan plan, const RotationProblem& problem, size_t wave,
                         size_t state_bytes, size_t most_waves) {
  const size_t degrees = Degrees::per_ciphertext(problem.shape);
  const size_t room = problem.device.free_bytes / 2 / (state_bytes + degrees * sizeof(u32));
  size_t chunk = std::min({room, kDegreeBytes / (degrees * sizeof(u32)), most_waves * wave});
  if (chunk > wave) chunk -= chunk % wave;
  plan.count = problem.count;
  plan.chunk = static_cast<u32>(std::max<size_t>(1, std::min(chunk, problem.count)));
  plan.scratch_bytes = Scratch::bytes_for<u32>(plan.chunk * degrees) +
                       Scratch::bytes_for<std::byte>(plan.chunk * state_bytes);
  return plan;
}

/// For a kernel that does a whole rotation in one launch, `wave` ciphertexts at a time.
RotationPlan fused(const RotationPlan& plan, const RotationProblem& problem, size_t wave) {
  if (plan.bundles_first) return with_chunks(plan, problem, wave, bundle_bytes(problem), 1);
  return with_chunks(plan, problem, wave, 0, kDegreeBytes);
}

u32 per_multiprocessor(const RotationProblem& problem) {
  return static_cast<u32>(
      std::clamp<size_t>(ceil_div(problem.count, problem.device.multiprocessors), 1, 1024));
}

std::optional<RotationPlan> narrow(const RotationProblem& problem, RotationKernel kernel,
                                   u32 blocks_per_ciphertext) {
  if (!is_tuned(problem)) return {};
  return fused({.kernel = kernel, .bundles_first = problem.shape.multi_bit()}, problem,
               problem.device.multiprocessors / blocks_per_ciphertext);
}

std::optional<RotationPlan> resident(const RotationProblem& problem, bool bundles_first) {
  const size_t bytes = Footprint(problem.shape, problem.limbs).bytes();
  const auto fitting = static_cast<u32>(problem.device.shared_bytes_per_block / bytes);
  if (fitting == 0) return {};
  const u32 terms = bundles_first ? 1 : problem.shape.terms();
  const u32 together = std::min({fitting, per_multiprocessor(problem), kMostCiphertextsPerBlock});
  // Separate blocks overlap one's FFT with another's wait for the key. A multi-bit key is so large
  // that sharing its loads gains more.
  u32 per_block = terms > 1 ? std::bit_floor(together) : 1;
  per_block = std::min<u32>(std::bit_floor(fitting), (u32)tune("RC", per_block)); // TUNE
  u32 blocks = std::max(1U, together / per_block);
  return fused({.kernel = RotationKernel::kResident,
                .ciphertexts_per_block = per_block,
                .threads = most_threads(terms) / blocks / kWarpSize * kWarpSize,
                .shared_bytes = per_block * bytes,
                .bundles_first = bundles_first},
               problem, problem.device.multiprocessors * blocks * per_block);
}

}  // namespace

std::optional<RotationPlan> plan_wide(const RotationProblem& problem) {
  const BootstrapShape& shape = problem.shape;
  if (!is_tuned(problem) || !half_words_suffice(shape)) return {};
  if (shape.multi_bit() && shape.grouping != tuned::kWideGrouping) return {};
  // A classic batch of less than a wave is spread over all multiprocessors.
  const u32 per_block = shape.multi_bit()
                            ? tuned::kWideCiphertexts
                            : std::min(tuned::kWideCiphertexts, per_multiprocessor(problem));
  return fused({.kernel = RotationKernel::kWide, .ciphertexts_per_block = per_block}, problem,
               problem.device.multiprocessors * per_block);
}

std::optional<RotationPlan> plan_narrow(const RotationProblem& problem) {
  return narrow(problem, RotationKernel::kNarrow, 1);
}

std::optional<RotationPlan> plan_narrow_cluster(const RotationProblem& problem) {
  return narrow(problem, RotationKernel::kNarrowCluster, 2);
}

std::optional<RotationPlan> plan_resident(const RotationProblem& problem) {
  return resident(problem, false);
}

std::optional<RotationPlan> plan_resident_bundled(const RotationProblem& problem) {
  if (!problem.shape.multi_bit()) return {};
  return resident(problem, true);
}

std::optional<RotationPlan> plan_staged(const RotationProblem& problem) {
  const BootstrapShape& shape = problem.shape;
  const DeviceLimits& device = problem.device;
  const size_t slot_bytes =
      (shape.rows() + shape.glwe_size * problem.limbs.count) * sizeof(Complex);
  const size_t half_of_shared = device.shared_bytes_per_block / 2;

  // Passes run in global memory until two blocks' tiles fit in shared memory.
  int log_tile = exact_log2(shape.slots()) - kTopBits;
  while (log_tile > kTopBits &&
         (log_tile > (int)tune("LT", kLargestTileLog) || slot_bytes << log_tile > half_of_shared)) {
    log_tile = FftPass::splitting(log_tile).log_part();
  }
  const size_t tile_bytes = slot_bytes << log_tile;
  if (tile_bytes > device.shared_bytes_per_block) return {};

  // A chunk that stays in L2 between launches is faster than a larger one.
  const size_t state_bytes = Footprint(shape, problem.limbs).bytes();
  const size_t wave = tune("CH", std::max(kSmallestStagedChunk, device.l2_bytes / 2 / state_bytes));
  RotationPlan plan = with_chunks({.kernel = RotationKernel::kStaged, .log_tile = log_tile},
                                  problem, wave, state_bytes, 1);

  const size_t tiles = size_t{plan.chunk} * (shape.slots() >> log_tile);
  plan.ciphertexts_per_block = static_cast<u32>(std::bit_floor(
      std::clamp<size_t>(std::min({half_of_shared / tile_bytes, tiles / device.multiprocessors,
                                   size_t{plan.chunk}}),
                         1, tune("SC", kMostCiphertextsPerBlock))));
  plan.threads = std::clamp(plan.ciphertexts_per_block << log_tile, 2 * kWarpSize, (u32)tune("ST", 256));
  plan.shared_bytes = plan.ciphertexts_per_block * tile_bytes;
  return plan;
}

}  // namespace fhegpu::kernels
