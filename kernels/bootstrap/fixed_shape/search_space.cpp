// Which Settings the fixed-shape kernel can run with, and which of those are worth considering.
// FixedPlan::broken_rule() is the kernel's contract: every instance that breaks no rule compiles,
// launches and is right. FixedPlan::search_space() lists a part of those, from which the planner
// and `fhegpu tune` choose.

#include <bit>

#include "kernels/bootstrap/fixed_shape/plan.hpp"
#include "kernels/bootstrap/fixed_shape/step_cost.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

using fixed_shape::Config;
using fixed_shape::Shape;

constexpr u32 kMostThreads = 1024;
constexpr u32 kMostCiphertexts = 16;
constexpr u32 kMostBlocksPerMultiprocessor = 4;
constexpr u32 kMostProductRadix = 8;
constexpr u32 kMostPrefetchDepth = 48;

/// The rule that something breaks, as a sentence without its full stop, or null if it breaks none.
using BrokenRule = const char*;

bool is_power_of_two_in(u32 value, u32 least, u32 most) {
  return std::has_single_bit(value) && value >= least && value <= most;
}

bool divides(u32 divisor, u32 value) { return divisor > 0 && value % divisor == 0; }

/// Checks that the kernel's arithmetic is right for the problem's digits and key.
BrokenRule check_arithmetic(const RotationProblem& problem) {
  const BootstrapShape& shape = problem.shape;
  if (problem.key.limbs.exact()) return "it has no exact arithmetic";
  if (problem.key.interleaved) return "the key is in the order of the throughput kernel";
  // The product is unrolled over a GGSW's polynomials. With more, it would take too long to
  // compile, and the time to read the key would hide any gain.
  if (shape.rows() > 32 || shape.rows() * shape.glwe_size > 256) {
    return "a GGSW may have at most 32 rows and 256 polynomials";
  }
  if (problem.key.primes == 0) {
    return fft::tolerates_digit_mean(shape)
               ? nullptr
               : "so many narrow digits would gather the FFT's error at low frequencies";
  }
  if (shape.polynomial_size > ntt::kLargestSize) return "an NTT takes N up to 4096";
  // A digit must be less than the primes in magnitude.
  return shape.pbs.base_log > ntt::kPrimeBits ? "an NTT takes digits of up to 27 bits" : nullptr;
}

/// Checks that the transform can be cut into the config's column pass, middle passes and product,
/// and its columns dealt out to a cluster's blocks.
BrokenRule check_transform(const Config& config) {
  const Shape& shape = config.shape;
  // A window is read in kWindowRuns runs, so a column has at least that many words.
  const u32 least_radix = fixed_shape::kWindowRuns * shape.points() / shape.polynomial_size;
  if (!is_power_of_two_in(config.column_radix, least_radix, fixed_shape::kLargestRadix)) {
    return "column_radix must be 8, 16 or 32, or for an FFT 4";
  }
  if (!is_power_of_two_in(config.product_radix, 1, shape.terms > 1 ? 1 : kMostProductRadix)) {
    return "product_radix must be 1 or, unless the kernel forms keybundles, 2, 4 or 8";
  }
  if (config.column_radix * config.product_radix >= shape.cells()) {
    return "the two radices leave no stage for a middle pass";
  }
  if (!is_power_of_two_in(config.cluster_blocks, 1, shape.is_fft() ? kMostClusterBlocks : 1)) {
    return "cluster_blocks must be 1 or, for an FFT, 2, 4, 8 or 16";
  }
  // A cluster's warps wait at their polynomials' barriers as a whole, so no two may share a warp.
  if (config.cluster_blocks > 1 &&
      (config.cluster_blocks > config.column_radix || config.polynomial_threads() < kWarpSize)) {
    return "each block of a cluster needs a node of the column pass, and a warp for each "
           "polynomial";
  }
  return nullptr;
}

/// Checks that every thread of a block has a role that the kernel knows.
BrokenRule check_threads(const Config& config) {
  if (config.ciphertexts == 0 || config.ciphertexts > kMostCiphertexts) {
    return "ciphertexts must be from 1 to 16";
  }
  if (config.least_threads > kMostThreads || config.product_threads > kMostThreads ||
      config.product_threads % kWarpSize != 0 || config.threads() > kMostThreads) {
    return "a block has whole warps, and at most 1024 threads";
  }
  const bool has_product_warps = config.product_threads > 0;
  const bool all_have_columns = config.polynomials() * config.polynomial_threads() ==
                                config.threads() - config.product_threads;
  if ((has_product_warps || config.cluster_blocks > 1) && !all_have_columns) {
    return "in a cluster, or beside product warps, every other thread must have a column";
  }
  if ((has_product_warps || config.reads_bundles != 0) && config.ciphertexts > 1) {
    return "product warps and stored keybundles serve one ciphertext in a block";
  }
  if (has_product_warps && config.shape.terms > 1) return "product warps form no keybundles";
  // A polynomial of several warps takes one of the 16 named barriers, and the block takes one.
  if (config.polynomial_threads() > kWarpSize && config.polynomials() >= 16) {
    return "a block may have at most 15 polynomials of more than a warp";
  }
  return config.shape.terms * config.ciphertexts > config.threads()
             ? "a block needs a thread for each degree of a step"
             : nullptr;
}

BrokenRule check_product(const Config& config) {
  if (!divides(config.thread_ciphertexts, config.ciphertexts)) {
    return "thread_ciphertexts must divide ciphertexts";
  }
  if (!divides(config.rows_per_slice(), config.shape.rows())) {
    return "slice_rows must divide the rows of a GGSW";
  }
  if (config.key_prefetch_depth == 0 ||
      config.key_prefetch_depth > std::min(config.slice_loads(), kMostPrefetchDepth)) {
    return "key_prefetch_depth must be from 1 to the loads of a slice, and at most 48";
  }
  return nullptr;
}

BrokenRule check_device(const Config& config, const DeviceLimits& device) {
  const u32 blocks = config.blocks_per_multiprocessor;
  if (blocks == 0 || blocks > kMostBlocksPerMultiprocessor) {
    return "blocks_per_multiprocessor must be from 1 to 4";
  }
  if (device.clusters(config.cluster_blocks) == 0) return "the GPU has no such clusters";
  if (blocks * config.threads() > device.threads_per_multiprocessor ||
      blocks * (config.shared_bytes() + kReservedSharedBytes) >
          device.shared_bytes_per_block + kReservedSharedBytes) {
    return "the GPU's multiprocessors have too little shared memory, or too few threads";
  }
  return nullptr;
}

/// Lists the settings for one shape, by choosing them a few at a time. Each function below takes a
/// config whose earlier choices fit, and tries the values of the next ones.
class Search {
 public:
  explicit Search(const RotationProblem& problem) : device_(problem.device) {
    for (u32 reads_bundles = 0; reads_bundles <= u32{problem.shape.multi_bit()}; ++reads_bundles) {
      choose_transform(fixed_shape::config_of(problem, {.reads_bundles = reads_bundles}));
    }
  }

  std::vector<Settings> found;

 private:
  void choose_transform(Config config) {
    for (config.cluster_blocks = 1; config.cluster_blocks <= kMostClusterBlocks;
         config.cluster_blocks *= 2) {
      for (config.column_radix = 4; config.column_radix <= fixed_shape::kLargestRadix;
           config.column_radix *= 2) {
        for (config.product_radix = 1; config.product_radix <= kMostProductRadix;
             config.product_radix *= 2) {
          if (check_transform(config) == nullptr) choose_threads(config);
        }
      }
    }
  }

  void choose_threads(Config config) {
    for (const u32 product_threads : {64, 128, 256, 512}) {
      config.product_threads = product_threads;
      // Each of these threads should have cells to multiply.
      if (product_threads * config.product_radix <= config.block_cells()) choose_blocks(config);
    }
    config.product_threads = 0;
    // Where the same threads do all passes, stages in the product gain only if they save a pass.
    Config fewer_stages = config;
    fewer_stages.product_radix /= 2;
    if (config.product_radix > 1 && fewer_stages.middle_passes() == config.middle_passes()) return;
    for (const u32 ciphertexts : {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16}) {
      config.ciphertexts = ciphertexts;
      config.least_threads = 0;
      choose_blocks(config);
      // The product's items are a power of two, which this many threads share evenly.
      if (std::has_single_bit(config.threads())) continue;
      config.least_threads = std::bit_ceil(config.threads());
      choose_blocks(config);
    }
  }

  void choose_blocks(Config config) {
    if (check_threads(config) != nullptr) return;
    for (config.blocks_per_multiprocessor = 1; check_device(config, device_) == nullptr;
         ++config.blocks_per_multiprocessor) {
      for (config.thread_ciphertexts = 1; config.thread_ciphertexts <= config.ciphertexts;
           ++config.thread_ciphertexts) {
        if (divides(config.thread_ciphertexts, config.ciphertexts)) choose_slices(config);
      }
    }
  }

  /// Slices matter only to a product that forms keybundles. This takes the two largest that fit.
  void choose_slices(Config config) {
    if (config.shape.terms == 1) {
      choose_depths(config);
      return;
    }
    int taken = 0;
    for (u32 rows = config.shape.rows(); rows > 0 && taken < 2; --rows) {
      config.slice_rows = rows;
      if (divides(rows, config.shape.rows()) && choose_depths(config)) ++taken;
    }
  }

  /// Takes the deepest prefetch that the registers and the L1 cache allow, and one of about half
  /// that depth. Returns whether the registers suffice at all.
  bool choose_depths(Config config) {
    // A load holds a line of L1 until it arrives, and a kernel that fills the shared memory leaves
    // little L1. Product warps have their first loads in registers before they need more.
    constexpr u32 kMostLoadsInFlight = 6144;
    // The estimate of the registers is rough, and a few spills outside the inner loops do no harm.
    constexpr int kMostMissingRegisters = 40;
    constexpr int kRegistersPerLoad = fixed_shape::kCellBytes / sizeof(u32);

    config.key_prefetch_depth = 2;
    if (fixed_shape::spare_registers(config) < -kMostMissingRegisters) return false;
    config.key_prefetch_depth = 0;
    const int by_registers =
        std::max(4, fixed_shape::spare_product_registers(config) / kRegistersPerLoad + 2);
    const u32 loading = config.multiplying_threads() * config.blocks_per_multiprocessor;
    const u32 by_cache = kMostLoadsInFlight * (config.product_threads > 0 ? 2 : 1) / loading;
    const u32 deepest = std::min({static_cast<u32>(by_registers), by_cache, kMostPrefetchDepth});
    // The loads go round a ring of `depth` registers (Product::take_key() in product.cuh), which
    // each slice starts anew. A depth that nearly divides a slice's loads keeps the ring full.
    const u32 loads = config.slice_loads();
    const size_t turns = ceil_div(loads, deepest);
    for (const size_t chosen : {turns, 2 * turns}) {
      config.key_prefetch_depth = static_cast<u32>(ceil_div(loads, chosen));
      found.push_back(config);
    }
    return true;
  }

  const DeviceLimits& device_;
};

}  // namespace

const char* FixedPlan::broken_rule(const RotationProblem& problem, const Settings& settings) {
  if (const BrokenRule rule = check_arithmetic(problem)) return rule;
  if (settings.reads_bundles > u32{problem.shape.multi_bit()}) {
    return "reads_bundles must be 0 or, for a multi-bit set, 1";
  }
  if (settings.reproducible > u32{problem.key.primes == 0}) {
    return "reproducible must be 0 or, for an FFT, 1";
  }
  // Each check relies on those before it.
  const Config config = fixed_shape::config_of(problem, settings);
  for (const auto check : {check_transform, check_threads, check_product}) {
    if (const BrokenRule rule = check(config)) return rule;
  }
  return check_device(config, problem.device);
}

std::vector<Settings> FixedPlan::search_space(const RotationProblem& problem) {
  return check_arithmetic(problem) == nullptr ? Search(problem).found : std::vector<Settings>{};
}

const char* FixedPlan::why_no_instance(const RotationProblem& problem) {
  const BrokenRule rule = check_arithmetic(problem);
  return rule != nullptr ? rule
                         : "a ciphertext does not fit in the GPU's shared memory and registers";
}

}  // namespace fhegpu::kernels::bootstrap
