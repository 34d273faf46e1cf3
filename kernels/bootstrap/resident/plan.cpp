#include "kernels/bootstrap/resident/plan.hpp"

#include <algorithm>
#include <bit>

#include "kernels/bootstrap/any_shape/footprint.hpp"

namespace fhegpu::kernels {
namespace {

bool keeps_half_words(const RotationProblem& problem) {
  // A multi-bit step saves more by writing its products over an accumulator of whole words.
  return half_words_suffice(problem.shape) && !problem.shape.multi_bit() &&
         !problem.key.limbs.exact();
}

size_t shared_bytes_per_ciphertext(const RotationProblem& problem) {
  const Footprint footprint(problem.shape, problem.key.limbs);
  if (!keeps_half_words(problem)) return padded_bytes(footprint.values());
  return footprint.accumulator * 2 * sizeof(u32) +
         padded_bytes(size_t{footprint.digits} + footprint.products);
}

/// The ciphertexts that a multiprocessor's shared memory holds, if each has a block of its own.
size_t fitting_ciphertexts(const RotationProblem& problem) {
  return (problem.device.shared_bytes_per_block + kReservedSharedBytes) /
         (shared_bytes_per_ciphertext(problem) + kReservedSharedBytes);
}

ResidentPlan plan_resident(const RotationProblem& problem, bool bundles_first) {
  const u32 multiprocessors = problem.device.multiprocessors;
  const u32 terms = bundles_first ? 1 : problem.shape.terms();
  const auto per_multiprocessor = static_cast<u32>(std::min<size_t>(
      {fitting_ciphertexts(problem), std::max<size_t>(1, ceil_div(problem.count, multiprocessors)),
       problem.tuning().ciphertexts_per_block}));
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

}  // namespace

bool ResidentPlan::supports(const RotationProblem& problem) {
  return exact_log2(problem.shape.slots()) <= kMostResidentLogSlots &&
         fitting_ciphertexts(problem) > 0;
}

ResidentPlan ResidentPlan::of(const RotationProblem& problem) {
  return plan_resident(problem, /*bundles_first=*/false);
}

bool ResidentPlan::supports_bundles_first(const RotationProblem& problem) {
  return problem.shape.multi_bit() && supports(problem);
}

ResidentPlan ResidentPlan::with_bundles_first(const RotationProblem& problem) {
  return plan_resident(problem, /*bundles_first=*/true);
}

}  // namespace fhegpu::kernels
