#include "kernels/bootstrap/fixed_shape/step_cost.hpp"

#include <cmath>

namespace fhegpu::kernels::bootstrap::fixed_shape {
namespace {

/// A multiprocessor has four schedulers, and each warp stays with one of them.
constexpr u32 kSchedulers = 4;
/// The multiply-adds that an H100's multiprocessor does in a cycle, of doubles or of integers.
constexpr double kLanes = 64;
/// The cells that shared memory or L1 delivers in a cycle.
constexpr double kCellsPerCycle = 8;
constexpr u32 kCellRegisters = kCellBytes / sizeof(u32);

/// An H100 gives L1 what the shared memory leaves of 256 KiB, in steps. The step after this one
/// leaves it 28 KiB.
constexpr size_t kMostSharedBesideLargeL1 = size_t{196} << 10;

// These figures were read off the same timings and compiler reports as the weights were fitted to.
/// The cycles in which L2 delivers a cell to a multiprocessor.
constexpr double kL2Cycles = 0.4;
constexpr double kL2CyclesWithLittleL1 = 0.65;
/// The product's cycles over those of its multiply-adds.
constexpr double kProductOverhead = 1.3;
/// The estimated spare registers from which a thread seldom spills.
constexpr int kSafeRegisters = 32;
/// An unrolled product of more loads than the first spills with fewer registers than the second.
constexpr double kShortProductLoads = 60;
constexpr int kRegistersForEarlyLoads = 168;

/// Returns the registers that the launch bounds leave a thread, less those that hold addresses,
/// counters and passing values.
int usable_registers(const Config& config) {
  constexpr u32 kMost = 255;
  constexpr u32 kGranule = 8;
  constexpr int kOverhead = 32;
  const size_t warps_per_scheduler =
      ceil_div(config.threads() / kWarpSize * config.blocks_per_multiprocessor, kSchedulers);
  const size_t share = kRegistersPerMultiprocessor / kSchedulers / kWarpSize / warps_per_scheduler;
  return static_cast<int>(std::min<size_t>(kMost, share / kGranule * kGranule)) - kOverhead;
}

u32 column_words(const Config& config) {
  return config.column_radix * config.shape.polynomial_size / config.shape.points();
}

/// Returns the registers of a column of the accumulator. A multi-bit FFT keeps none while it
/// multiplies, since the product replaces the accumulator.
u32 accumulator_registers(const Config& config) {
  const Shape& shape = config.shape;
  return shape.multi_bit && shape.is_fft() ? 0 : column_words(config) * shape.word_bytes / 4;
}

/// Returns the registers of a column's packed digits, which wait for later levels and primes.
u32 digit_registers(const Config& config) {
  const Shape& shape = config.shape;
  return shape.levels * shape.moduli > 1 ? column_words(config) * shape.digit_bytes / 4 : 0;
}

int spare_transform_registers(const Config& config) {
  // An FFT with product warps holds its twiddles, about half of which the compiler reloads.
  const bool holds_twiddles = config.product_threads > 0 && config.shape.is_fft();
  const u32 twiddles = 8 + (holds_twiddles ? config.middle_passes() * config.column_radix : 0);
  return usable_registers(config) -
         static_cast<int>(accumulator_registers(config) + digit_registers(config) +
                          kCellRegisters * config.thread_cells() + twiddles);
}

/// How many of a multiprocessor's warps take part in one phase of a step.
struct Occupancy {
  double warps;

  /// Returns the warps of the busiest scheduler, which the others wait for at the next barrier.
  [[nodiscard]] double per_scheduler() const { return std::ceil(warps / kSchedulers); }
  /// Returns the factor by which that wait lengthens the phase.
  [[nodiscard]] double imbalance() const { return per_scheduler() * kSchedulers / warps; }
};

}  // namespace

int spare_product_registers(const Config& config) {
  const Shape& shape = config.shape;
  // An NTT sums in 64 bits, and loads the twiddles of the stages within each cell.
  const u32 sum = shape.is_fft() ? kCellRegisters : 2 * kCellRegisters;
  const u32 twiddles = shape.is_fft() ? 0 : 12 * config.product_radix;
  const u32 sums_and_digits = config.product_radix * (sum * shape.glwe_size + kCellRegisters);
  const u32 keybundle = shape.terms > 1 ? sum * config.rows_per_slice() * shape.glwe_size : 0;
  const u32 waiting =
      accumulator_registers(config) + (shape.is_fft() ? 0 : digit_registers(config));
  return usable_registers(config) -
         static_cast<int>(config.thread_ciphertexts * (sums_and_digits + keybundle) + twiddles +
                          kCellRegisters * config.key_prefetch_depth +
                          (config.product_threads > 0 ? 0 : waiting));
}

int spare_registers(const Config& config) {
  return std::min(spare_product_registers(config), spare_transform_registers(config));
}

StepCost step_cost(const Config& config, u32 blocks) {
  const Shape& shape = config.shape;
  const bool is_fft = shape.is_fft();
  const bool has_product_warps = config.product_threads > 0;
  const double moduli = shape.moduli;
  const double passes = config.middle_passes();
  // The multiply-adds of one stage, and of one product, for each cell.
  const double per_stage = is_fft ? 3 : 8;
  const double per_product = is_fft ? 4 : 8;

  // These count what all the blocks of the multiprocessor handle in a step. A polynomial has a
  // spectrum for each level and one for its product.
  const double cells = moduli * blocks * config.block_cells();
  const double spectra_cells = cells * config.polynomials() * (shape.levels + 1);
  const double key_cells = cells * shape.terms * shape.rows() * shape.glwe_size;
  const double polynomials = blocks * config.polynomials();
  const double window_cells = shape.multi_bit
                                  ? 0
                                  : polynomials * shape.polynomial_size * shape.word_bytes /
                                        kCellBytes / config.cluster_blocks;

  // The transforms. The product does their last stages, which for an NTT include two within a cell.
  const Occupancy columns{polynomials * config.polynomial_threads() / kWarpSize};
  const int product_stages = exact_log2(config.product_radix) + (is_fft ? 0 : 2);
  const double transforming = columns.imbalance() * spectra_cells * per_stage *
                              (exact_log2(shape.points()) - product_stages) / kLanes;

  // The product. Threads take items in rounds, and those without one in the last round stand idle.
  const u32 items_per_cell = config.ciphertexts / config.thread_ciphertexts;
  const u32 items = config.block_cells() / config.product_radix * items_per_cell;
  const auto rounds = static_cast<double>(ceil_div(items, config.multiplying_threads()));
  const Occupancy multipliers{static_cast<double>(
      blocks * ceil_div(std::min(items, config.multiplying_threads()), kWarpSize))};
  const double idling =
      rounds * multipliers.per_scheduler() * kSchedulers * kWarpSize / items / blocks;
  const double multiplying =
      idling *
      (key_cells * config.ciphertexts * per_product + spectra_cells * product_stages * per_stage) /
      kLanes;
  const u32 slices = shape.rows() / config.rows_per_slice();
  const double monomials =
      idling * cells * config.ciphertexts * slices * (shape.terms - 1) / kCellsPerCycle;

  // The key. A thread waits for it once for each turn through its ring of registers. Product warps
  // load their first turn while the other threads transform.
  const double turns =
      rounds * slices *
      static_cast<double>(ceil_div(config.slice_loads(), config.key_prefetch_depth));
  const double waits = turns - (has_product_warps ? 1 : 0);
  const double awaited_cells = key_cells * waits / turns;
  // L2 delivers fewer cells if the shared memory leaves L1 little room for loads in flight. The
  // product's own work hides as much of that time as it takes itself.
  const bool has_little_l1 =
      config.blocks_per_multiprocessor * config.shared_bytes() > kMostSharedBesideLargeL1;
  const double loading = awaited_cells * (has_little_l1 ? kL2CyclesWithLittleL1 : kL2Cycles);
  const double hidden = kProductOverhead * multiplying + monomials + spectra_cells / kCellsPerCycle;

  // Spills begin before the estimate of the spare registers reaches zero, and each register that is
  // missing slows its phase by some part in a hundred.
  const auto short_of = [](int wanted, int spare) { return std::max(0, wanted - spare); };
  const int spare_in_product = spare_product_registers(config);
  const double warps = moduli * blocks * config.threads() / kWarpSize;
  const double spilling =
      (short_of(kSafeRegisters / 2, spare_in_product) * (multiplying + awaited_cells / 4) +
       short_of(kSafeRegisters, spare_transform_registers(config)) * transforming) /
      100;
  // A product that forms no keybundles is fully unrolled, and the compiler moves its loads early.
  // In a long product those values need more registers than a large block's threads have.
  const bool spills_early_loads =
      shape.terms == 1 && usable_registers(config) < kRegistersForEarlyLoads;
  const double early_loads =
      spills_early_loads
          ? std::max(0.0, moduli * config.slice_loads() * slices - kShortProductLoads)
          : 0;

  const double remote_cells = (spectra_cells + window_cells) * (1 - 1.0 / config.cluster_blocks);

  // A term named for latency counts one warp's share of some work, which is all that remains when
  // too few warps hide each other's waits.
  return {{
      {"transform arithmetic", 0.356, transforming},
      {"transform latency", 0.921, transforming / columns.per_scheduler()},
      {"shared memory", 0.823, spectra_cells * 2 * (passes + 1) / kCellsPerCycle},
      {"rotation", 3.71, columns.imbalance() * window_cells / kCellsPerCycle},
      {"product arithmetic", 0.221, multiplying},
      {"product latency", 1.43, multiplying / multipliers.per_scheduler()},
      {"monomials", 1.48, monomials},
      {"key from L1", 0.588, idling * key_cells * items_per_cell / kCellsPerCycle},
      {"key from L2", 0.272, std::max(0.0, loading - hidden)},
      {"key latency", 112, moduli * waits},
      // Product warps multiply by one prime's key while the others transform for the next.
      {"primes in turn", 0.538,
       is_fft || has_product_warps ? 0 : std::min(transforming, multiplying)},
      {"cluster traffic", 0.11, remote_cells * exact_log2(config.cluster_blocks)},
      {"cluster latency", 0.744, remote_cells / blocks},
      {"spills", 0.393, spilling},
      {"spills in each slice", 0.457,
       short_of(kSafeRegisters, spare_in_product) * warps * rounds * slices},
      {"spills from unrolling", 1.2, early_loads * warps},
      // The levels of a pass run one after another, unless the block has product warps.
      {"pass barriers", 121, moduli * passes * (has_product_warps ? 1 : (shape.levels + 1) / 2.0)},
      {"product barriers", 145, moduli},
      {"first key loads", 461, has_product_warps ? 0 : moduli},
  }};
}

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
