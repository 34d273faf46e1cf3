#include "kernels/pbs/rotation_plans.hpp"

#include <algorithm>
#include <bit>

#include "kernels/math/fft_pass.hpp"
#include "kernels/pbs/precision.hpp"
#include "kernels/pbs/streaming.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/types/degrees.hpp"
#include "kernels/types/footprint.hpp"
#include "kernels/types/tuned_shape.hpp"

namespace fhegpu::kernels {
namespace {

/// Larger batches are cut into chunks, so that their switched inputs stay below this or one wave's.
constexpr size_t kDegreeBytes = 64'000'000;
/// Ciphertexts of one block share each load of the key.
constexpr u32 kMostCiphertextsPerBlock = 4;
constexpr int kLargestTileLog = 9;
/// What CUDA keeps of a multiprocessor's shared memory for each block.
constexpr size_t kReservedSharedBytes = 1024;
constexpr size_t kStagedBundleBytes = size_t{1} << 30;

/// The tuned kernels use clusters and bulk copies, and are built for compute capability 9.0 alone.
bool is_tuned(const RotationProblem& problem) {
  return problem.shape.glwe_size == tuned::kGlweSize &&
         problem.shape.polynomial_size == tuned::kPolynomialSize && !problem.limbs.exact() &&
         problem.device.compute_capability == 90 &&
         problem.device.shared_bytes_per_block >= tuned::kSharedBytes;
}

bool tensor_cores_bundle(const BootstrapShape& shape) {
  return shape.grouping == tuned::kGrouping && half_words_suffice(shape);
}

size_t bundle_bytes(const RotationProblem& problem) {
  return FourierGgsws::key(nullptr, problem.shape, {problem.limbs}).ggsw_size() * sizeof(Complex);
}

size_t degree_bytes(const BootstrapShape& shape, size_t count) {
  return Scratch::bytes_for<u32>(count * Degrees::per_ciphertext(shape));
}

size_t padded_bytes(size_t values) {
  return PaddedOrder::place(static_cast<u32>(values)) * sizeof(Complex);
}

/// The most ciphertexts that one launch rotates within a second, which any watchdog allows.
size_t most_under_watchdog(const RotationProblem& problem) {
  // A display's GPU does 2 FP64 multiply-adds a cycle on each multiprocessor. This is a quarter of
  // that at 1 GHz.
  constexpr size_t kPerMultiprocessor = 500'000'000;
  const BootstrapShape& shape = problem.shape;
  const size_t products = size_t{shape.glwe_size} * problem.limbs.count;
  // For each slot, an FFT stage takes 3 multiply-adds, and a product with a key value takes 4.
  const size_t per_slot = 3 * (shape.rows() + products) * exact_log2(shape.slots()) +
                          4 * products * shape.rows() * shape.terms();
  return kPerMultiprocessor * problem.device.multiprocessors /
         (per_slot * shape.slots() * shape.steps());
}

/// Sets the chunk, in whole waves where there is room for several, and the scratch that it needs.
RotationPlan with_chunks(RotationPlan plan, const RotationProblem& problem, size_t wave,
                         size_t state_bytes) {
  const size_t degrees = Degrees::per_ciphertext(problem.shape);
  const size_t room = problem.device.free_bytes / 2 / (state_bytes + degrees * sizeof(u32));
  size_t chunk = std::min(room, std::max(wave, kDegreeBytes / (degrees * sizeof(u32))));
  // State in global memory is kept to one wave, and to what 32-bit indices reach.
  if (state_bytes > 0) chunk = std::min({chunk, wave, (sizeof(Complex) << 31) / state_bytes});
  plan.low_on_memory =
      state_bytes > 0 && std::max<size_t>(1, chunk) < std::min(wave, problem.count);
  if (problem.device.has_watchdog) chunk = std::min(chunk, most_under_watchdog(problem));
  if (chunk > wave) chunk -= chunk % wave;
  plan.count = problem.count;
  plan.chunk = static_cast<u32>(std::max<size_t>(1, std::min(chunk, problem.count)));
  plan.scratch_bytes = degree_bytes(problem.shape, plan.chunk) +
                       Scratch::bytes_for<std::byte>(plan.chunk * state_bytes);
  return plan;
}

/// For a kernel that does a whole rotation in one launch, `wave` ciphertexts at a time.
RotationPlan fused(const RotationPlan& plan, const RotationProblem& problem, size_t wave) {
  return with_chunks(plan, problem, wave, plan.bundled_steps * bundle_bytes(problem));
}

/// Adds a relay, where one saves time and the memory allows it.
RotationPlan with_relay(RotationPlan plan, const RotationProblem& problem, u32 places) {
  const BootstrapShape& shape = problem.shape;
  const RelayPlan relay = plan_relay(problem.count, plan.team_size, places, shape.steps());
  const size_t relay_bytes = degree_bytes(shape, relay.count) +
                             Scratch::bytes_for<u64>(size_t{relay.count} * shape.glwe_words());
  if (relay.count == 0 || relay_bytes > problem.device.free_bytes / 2) return plan;
  plan.relay = relay;
  plan.scratch_bytes = std::max(
      relay_bytes, degree_bytes(shape, std::min<size_t>(plan.chunk, problem.count - relay.count)));
  return plan;
}

u32 per_multiprocessor(const RotationProblem& problem) {
  return static_cast<u32>(
      std::clamp<size_t>(ceil_div(problem.count, problem.device.multiprocessors), 1, 1024));
}

std::optional<RotationPlan> narrow(const RotationProblem& problem, RotationKernel kernel) {
  if (!is_tuned(problem)) return {};
  const BootstrapShape& shape = problem.shape;
  RotationPlan plan{.kernel = kernel,
                    .half_words = half_words_suffice(shape),
                    .interleaved_key = tensor_cores_bundle(shape),
                    .bundled_steps = shape.multi_bit() ? shape.steps() : 0,
                    .multiprocessors = problem.device.multiprocessors};
  if (!plan.streams_bundles()) {
    const u32 wave = plan.multiprocessors / blocks_per_ciphertext(kernel);
    plan = fused(plan, problem, wave);
    return shape.multi_bit() ? plan : with_relay(plan, problem, wave);
  }
  plan = fused(plan, problem, streamed_wave(kernel, problem.count, plan.multiprocessors));
  plan.scratch_bytes += Scratch::bytes_for<u32>(shape.steps());  // The keybundles' progress.
  return plan;
}

std::optional<RotationPlan> resident(const RotationProblem& problem, bool bundles_first) {
  // A multi-bit step saves more by writing its products over an accumulator of whole words.
  const bool half_words =
      half_words_suffice(problem.shape) && !problem.shape.multi_bit() && !problem.limbs.exact();
  const Footprint footprint(problem.shape, problem.limbs);
  const size_t bytes = half_words ? footprint.accumulator * 2 * sizeof(u32) +
                                        padded_bytes(footprint.digits + footprint.products)
                                  : padded_bytes(footprint.values());
  const auto fitting =
      static_cast<u32>((problem.device.shared_bytes_per_block + kReservedSharedBytes) /
                       (bytes + kReservedSharedBytes));
  if (fitting == 0 || exact_log2(problem.shape.slots()) > kMostResidentLogSlots) return {};
  const u32 terms = bundles_first ? 1 : problem.shape.terms();
  const u32 together = std::min({fitting, per_multiprocessor(problem), kMostCiphertextsPerBlock});
  // Separate blocks overlap one's FFT with another's wait for the key. A multi-bit key is so large
  // that sharing its loads gains more.
  const u32 per_block = terms > 1 ? std::bit_floor(together) : 1;
  const u32 blocks = std::max(1U, together / per_block);
  return fused({.kernel = RotationKernel::kResident,
                .ciphertexts_per_block = per_block,
                .threads = most_threads(terms) / blocks / kWarpSize * kWarpSize,
                .shared_bytes = per_block * bytes,
                .half_words = half_words,
                .bundled_steps = bundles_first ? problem.shape.steps() : 0},
               problem, problem.device.multiprocessors * blocks * per_block);
}

}  // namespace

std::optional<RotationPlan> plan_wide(const RotationProblem& problem) {
  const BootstrapShape& shape = problem.shape;
  if (!is_tuned(problem) || !half_words_suffice(shape)) return {};
  if (shape.multi_bit() && !tensor_cores_bundle(shape)) return {};
  const RotationPlan plan{
      .kernel = RotationKernel::kWide,
      .team_size = shape.multi_bit() ? tuned::kBundledCiphertexts : tuned::kWideCiphertexts,
      .interleaved_key = shape.multi_bit()};
  const u32 places =
      std::max(1U, problem.device.multiprocessors * tuned::kWideCiphertexts / plan.team_size);
  return with_relay(fused(plan, problem, places * plan.team_size), problem, places);
}

std::optional<RotationPlan> plan_narrow(const RotationProblem& problem) {
  return narrow(problem, RotationKernel::kNarrow);
}

std::optional<RotationPlan> plan_narrow_cluster(const RotationProblem& problem) {
  return narrow(problem, RotationKernel::kNarrowCluster);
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
  const size_t spectra = shape.rows() + shape.glwe_size * problem.limbs.count;
  const size_t half_of_shared = (device.shared_bytes_per_block - kReservedSharedBytes) / 2;

  // Passes run in global memory until two blocks' tiles fit in shared memory.
  int log_tile = exact_log2(shape.slots()) - kTopBits;
  while (log_tile > kTopBits &&
         (log_tile > kLargestTileLog || padded_bytes(spectra << log_tile) > half_of_shared)) {
    log_tile = FftPass::splitting(log_tile).log_part();
  }
  const size_t tile_bytes = padded_bytes(spectra << log_tile);
  if (tile_bytes > device.shared_bytes_per_block) return {};
  const u32 blocks = device.multiprocessors * (tile_bytes > half_of_shared ? 1 : 2);

  const size_t state_bytes = Footprint(shape, problem.limbs).bytes();
  const size_t step_bytes = shape.multi_bit() ? bundle_bytes(problem) : 0;
  RotationPlan plan = with_chunks({.kernel = RotationKernel::kStaged,
                                   .threads = kStagedThreads,
                                   .log_tile = log_tile,
                                   .blocks = blocks},
                                  problem, blocks / 2, state_bytes + step_bytes);
  if (shape.multi_bit()) {
    const size_t room =
        std::min(kStagedBundleBytes, device.free_bytes / 4) / (plan.chunk * step_bytes);
    plan.bundled_steps = static_cast<u32>(std::clamp<size_t>(room, 1, shape.steps()));
    plan.scratch_bytes += (plan.bundled_steps - 1) * step_bytes * plan.chunk;
  }

  // A tile takes several ciphertexts once every block has one.
  const size_t tiles = size_t{plan.chunk} * (shape.slots() >> log_tile);
  u32& together = plan.ciphertexts_per_block;
  while (2 * together <=
             std::min<size_t>({kMostCiphertextsPerBlock, plan.chunk, ceil_div(tiles, blocks)}) &&
         padded_bytes(2 * together * spectra << log_tile) <= half_of_shared) {
    together *= 2;
  }
  plan.shared_bytes = padded_bytes(together * spectra << log_tile);
  return plan;
}

}  // namespace fhegpu::kernels
