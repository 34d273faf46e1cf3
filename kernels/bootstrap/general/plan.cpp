// Chooses the resident kernel's blocks and the staged kernel's tiles, mostly by what fits in shared
// memory.

#include "kernels/bootstrap/general/plan.hpp"

#include <algorithm>
#include <bit>

#include "kernels/bootstrap/general/footprint.hpp"
#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// The most ciphertexts that share each load of the key, in a resident block or a staged tile.
constexpr u32 kMostSharingCiphertexts = 4;
/// log2 of the most slots in a tile of the staged kernel.
constexpr int kMostLogTileSlots = 9;

bool keeps_half_words(const RotationProblem& problem) {
  // A multi-bit step saves more by writing its products over an accumulator of whole words.
  return fft::half_words_suffice(problem.shape) && !problem.shape.multi_bit() &&
         !problem.key.limbs.exact();
}

size_t shared_bytes_per_ciphertext(const RotationProblem& problem) {
  const Footprint footprint(problem.shape, problem.key.limbs);
  if (!keeps_half_words(problem)) return padded_bytes(footprint.values());
  return footprint.accumulator * 2 * sizeof(u32) +
         padded_bytes(size_t{footprint.digits} + footprint.products);
}

/// Returns the ciphertexts that a multiprocessor's shared memory holds, if each has a block of its
/// own.
size_t fitting_ciphertexts(const RotationProblem& problem) {
  return (problem.device.shared_bytes_per_block + kReservedSharedBytes) /
         (shared_bytes_per_ciphertext(problem) + kReservedSharedBytes);
}

}  // namespace

std::vector<Settings> ResidentPlan::search_space(const RotationProblem& problem) {
  if (exact_log2(problem.shape.slots()) > kMostResidentLogSlots ||
      fitting_ciphertexts(problem) == 0) {
    return {};
  }
  if (!problem.shape.multi_bit()) return {{}};
  return {{.reads_bundles = 0}, {.reads_bundles = 1}};
}

double ResidentPlan::predict(const RotationProblem& problem, const Settings& settings) {
  const ResidentPlan plan = of(problem, settings);
  const bool reads_bundles = settings.reads_bundles != 0;
  const size_t wave = reads_bundles ? plan.schedule.chunk : plan.schedule.wave;
  const auto key_bytes = static_cast<double>(problem.key.ggsw_bytes(problem.shape) *
                                             (reads_bundles ? 1 : problem.shape.terms()));
  return in_waves(problem, wave, [&](size_t count) {
    const auto blocks = static_cast<double>(
        ceil_div(count, size_t{problem.device.multiprocessors} * plan.ciphertexts_per_block));
    const double ciphertexts = blocks * plan.ciphertexts_per_block;
    // These figures are a fit to timings: a step's barriers, the share of the time in which the
    // FP64 pipe is busy, and the bytes of the key that a block gets in a cycle.
    const double cycles = 5300 + ciphertexts * arithmetic_cycles(problem, reads_bundles) / 0.52 +
                          blocks * key_bytes / 58;
    return step_microseconds(problem, count, {ciphertexts, cycles, reads_bundles});
  });
}

ResidentPlan ResidentPlan::of(const RotationProblem& problem, const Settings& settings) {
  const bool bundles_first = settings.reads_bundles != 0;
  const u32 multiprocessors = problem.device.multiprocessors;
  const u32 terms = bundles_first ? 1 : problem.shape.terms();
  const auto per_multiprocessor = static_cast<u32>(std::min<size_t>(
      {fitting_ciphertexts(problem), std::max<size_t>(1, ceil_div(problem.count, multiprocessors)),
       kMostSharingCiphertexts}));
  // Separate blocks overlap one's FFT with another's wait for the key. A multi-bit key is so large
  // that sharing its loads gains more.
  const u32 per_block = terms > 1 ? std::bit_floor(per_multiprocessor) : 1;
  const u32 blocks = per_multiprocessor / per_block;
  const size_t bundle_values = bundles_first ? problem.shape.steps() * problem.bundle_values() : 0;
  return {.schedule = Schedule::of_waves(problem, multiprocessors * blocks * per_block,
                                         bundle_values * sizeof(Complex)),
          .ciphertexts_per_block = per_block,
          .threads = most_threads(terms) / blocks / kWarpSize * kWarpSize,
          .shared_bytes = per_block * shared_bytes_per_ciphertext(problem),
          .half_words = keeps_half_words(problem),
          .bundle_values = bundle_values};
}

namespace {

/// The most memory for the keybundles of one launch of the staged kernel, unless one step needs
/// more.
constexpr size_t kMostBundleBytes = size_t{1} << 30;

/// Returns the shared memory of a tile: 2^log_slots values of each digit and product spectrum of
/// its ciphertexts.
size_t tile_bytes(const RotationProblem& problem, int log_slots, size_t ciphertexts = 1) {
  const size_t spectra = problem.shape.rows() + problem.shape.glwe_size * problem.key.limbs.count;
  return padded_bytes(ciphertexts * spectra << log_slots);
}

/// Returns the shared memory that a block may take if two are to share a multiprocessor.
size_t half_of_shared(const DeviceLimits& device) {
  return (device.shared_bytes_per_block - kReservedSharedBytes) / 2;
}

/// Returns log2 of a tile's slots. Passes of the FFT move to global memory, each leaving smaller
/// nodes, until a tile is within kMostLogTileSlots and two fit on a multiprocessor, or one pass is
/// left.
int choose_log_tile_slots(const RotationProblem& problem) {
  int log_slots = exact_log2(problem.shape.slots()) - fft::kTopBits;
  while (log_slots > fft::kTopBits &&
         (log_slots > kMostLogTileSlots ||
          tile_bytes(problem, log_slots) > half_of_shared(problem.device))) {
    log_slots = fft::FftPass::splitting(log_slots).log_part();
  }
  return log_slots;
}

/// Returns the ciphertexts of a tile, a power of two. Several share the tile's loads of the key,
/// but only where there are more tiles than blocks.
u32 choose_ciphertexts_per_tile(const RotationProblem& problem, int log_slots, u32 chunk,
                                u32 blocks) {
  const size_t tiles = size_t{chunk} * (problem.shape.slots() >> log_slots);
  const auto most = std::min<size_t>({kMostSharingCiphertexts, chunk, ceil_div(tiles, blocks)});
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

std::vector<Settings> StagedPlan::search_space(const RotationProblem& problem) {
  const bool fits =
      tile_bytes(problem, choose_log_tile_slots(problem)) <= problem.device.shared_bytes_per_block;
  return std::vector<Settings>(fits ? 1 : 0);
}

double StagedPlan::predict(const RotationProblem& problem, const Settings& settings) {
  const bool reads_bundles = problem.shape.multi_bit();
  return in_waves(problem, of(problem, settings).schedule.chunk, [&](size_t count) {
    const double ciphertexts = static_cast<double>(count) / problem.device.multiprocessors;
    // These figures are a fit to timings: a step's barriers of the grid, a thread's wait for each
    // polynomial of a GGSW, and the share of the time in which the FP64 pipe is busy.
    const double polynomials =
        problem.shape.rows() * problem.shape.glwe_size * problem.key.limbs.count;
    const double cycles =
        17000 + 70 * polynomials + ciphertexts * arithmetic_cycles(problem, reads_bundles) / 0.125;
    return step_microseconds(problem, count, {ciphertexts, cycles, reads_bundles});
  });
}

StagedPlan StagedPlan::of(const RotationProblem& problem, const Settings& /*settings*/) {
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

}  // namespace fhegpu::kernels::bootstrap
