#include "kernels/bootstrap/prediction.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// The multiply-adds of doubles that an H100's multiprocessor does in a cycle.
constexpr double kReferenceFp64Lanes = 64;

/// Returns the time to move that many GGSWs to or from device memory. A kernel that streams through
/// the memory reaches about four fifths of its nominal rate.
double moving_microseconds(const RotationProblem& problem, size_t ggsws) {
  return static_cast<double>(ggsws * problem.key.ggsw_bytes(problem.shape)) /
         (0.8 * problem.device.memory_bytes_per_microsecond);
}

/// Returns the time in which the whole GPU rotates and sums the terms of `count` keybundles. The
/// rates, in 16-byte cells a cycle on a multiprocessor, are set by the look-ups of monomials. A
/// card with little FP64 is bound sooner, by the five multiply-adds that a cell takes.
double summing_microseconds(const RotationProblem& problem, size_t count, bool may_vary) {
  const BootstrapShape& shape = problem.shape;
  const DeviceLimits& device = problem.device;
  const bool shares_roots =
      (may_vary || problem.key.limbs.exact()) && bundles_with_shared_roots(shape.slots(), count);
  const double fft_rate = shares_roots ? 6.5 : 3.7;
  const double rate = problem.key.primes > 0 ? 2.5 : std::min(fft_rate, device.fp64_lanes / 5.0);
  const size_t cells = count * shape.terms() * problem.key.ggsw_bytes(shape) / sizeof(Complex);
  return static_cast<double>(cells) / rate / device.multiprocessors / device.cycles_per_microsecond;
}

}  // namespace

double arithmetic_cycles(const RotationProblem& problem, bool reads_bundles) {
  const BootstrapShape& shape = problem.shape;
  const double terms = reads_bundles ? 1 : shape.terms();
  const double outputs = shape.glwe_size * problem.key.limbs.count;
  const double spectra = shape.rows() + outputs;
  const double products = terms * shape.rows() * outputs;
  if (problem.key.primes > 0) {
    // For each residue, a stage takes 2 multiply-adds, and so does a product.
    return problem.key.primes * shape.polynomial_size * 2.0 *
           (spectra * exact_log2(shape.polynomial_size) + products) / kIntegerLanes;
  }
  // For each slot, a stage takes 3 multiply-adds, and a product takes 4.
  return shape.slots() * (3 * spectra * exact_log2(shape.slots()) + 4 * products) /
         kReferenceFp64Lanes;
}

double arithmetic_slowdown(const RotationProblem& problem) {
  return problem.key.primes > 0 ? 1 : kReferenceFp64Lanes / problem.device.fp64_lanes;
}

double step_microseconds(const RotationProblem& problem, size_t count, const StepWork& work) {
  const double slower_arithmetic = (arithmetic_slowdown(problem) - 1) * work.ciphertexts *
                                   arithmetic_cycles(problem, work.reads_bundles);
  const double rotating = (work.cycles + slower_arithmetic) / problem.device.cycles_per_microsecond;
  // All blocks read the same step of the key at about the same time, so it leaves the memory once.
  const double key = moving_microseconds(problem, problem.shape.terms());
  if (!work.reads_bundles) return std::max(rotating, key);
  const double bundles = moving_microseconds(problem, count);
  return key + std::max(bundles, summing_microseconds(problem, count, work.bundles_may_vary)) +
         std::max(bundles, rotating);
}

}  // namespace fhegpu::kernels::bootstrap
