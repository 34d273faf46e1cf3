// The table of variants, and the choice among them.

#include "kernels/bootstrap/plan.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace fhegpu::kernels {
namespace {

KeyForm fft_key(const BootstrapShape& shape) { return {key_limbs(shape, /*exact=*/false)}; }
KeyForm exact_key(const BootstrapShape& shape) { return {key_limbs(shape, /*exact=*/true)}; }
KeyForm tuned_key(const BootstrapShape& shape) {
  return {.limbs = fft_key(shape).limbs, .interleaved = tensor_cores_bundle(shape)};
}

template <auto Planner>
KernelPlan plan_with(const RotationProblem& problem) {
  return Planner(problem);
}

bool resident_or_staged(const RotationProblem& problem) {
  return ResidentPlan::supports(problem) || StagedPlan::supports(problem);
}

KernelPlan plan_exact(const RotationProblem& problem) {
  // A resident block forms its keybundles alone. At a small batch most of the GPU would idle.
  const bool would_idle =
      problem.shape.multi_bit() && problem.count <= problem.device.multiprocessors / 2;
  if (ResidentPlan::supports(problem) && !would_idle) return ResidentPlan::of(problem);
  return StagedPlan::of(problem);
}

constexpr Variant kWide{"wide", tuned_key, WidePlan::supports, plan_with<WidePlan::of>};
constexpr Variant kNarrow{"narrow", tuned_key, NarrowPlan::supports,
                          plan_with<NarrowPlan::in_single_blocks>};
constexpr Variant kCluster{"cluster", tuned_key, NarrowPlan::supports,
                           plan_with<NarrowPlan::in_clusters>};
constexpr Variant kResident{"resident", fft_key, ResidentPlan::supports,
                            plan_with<ResidentPlan::of>};
constexpr Variant kResidentBundled{"resident-bundled", fft_key,
                                   ResidentPlan::supports_bundles_first,
                                   plan_with<ResidentPlan::with_bundles_first>};
constexpr Variant kStaged{"staged", fft_key, StagedPlan::supports, plan_with<StagedPlan::of>};
constexpr Variant kExact{"exact", exact_key, resident_or_staged, plan_exact};
constexpr Variant kExactResident{"exact-resident", exact_key, ResidentPlan::supports,
                                 plan_with<ResidentPlan::of>};
constexpr Variant kExactStaged{"exact-staged", exact_key, StagedPlan::supports,
                               plan_with<StagedPlan::of>};

constexpr std::array kVariants{kWide,   kNarrow, kCluster,       kResident,   kResidentBundled,
                               kStaged, kExact,  kExactResident, kExactStaged};

const Variant& variant_named(std::string_view name) {
  const auto found = std::ranges::find(kVariants, name, &Variant::name);
  if (found == kVariants.end()) throw NoKernel("no bootstrap is called ", name);
  return *found;
}

/// The FFT variants, from the fastest to the slowest at this many ciphertexts.
std::vector<Variant> fastest_first(const RotationProblem& problem) {
  const Tuning& tuning = problem.tuning();
  const bool has_wide = WidePlan::supports(problem);
  const SmallBatchLimits& limits =
      problem.shape.multi_bit()
          ? (has_wide ? tuning.multi_bit_before_wide : tuning.multi_bit_before_resident)
          : (has_wide ? tuning.classic_before_wide : tuning.classic_before_resident);
  const u32 multiprocessors = problem.device.multiprocessors;
  if (problem.count <= limits.cluster.on(multiprocessors)) {
    return {kCluster, kWide, kResidentBundled, kResident, kStaged};
  }
  if (problem.count <= limits.narrow.on(multiprocessors)) {
    return {kNarrow, kWide, kResident, kStaged};
  }
  return {kWide, kResident, kStaged};
}

}  // namespace

std::span<const Variant> bootstrap_variants() { return kVariants; }

const Schedule& BootstrapPlan::schedule() const {
  return std::visit([](const auto& plan) -> const Schedule& { return plan.schedule; }, kernel);
}

size_t BootstrapPlan::scratch_bytes() const {
  const auto of_chunk = [&](size_t ciphertexts, bool is_split) {
    return Scratch::measure([&](Scratch& scratch) {
      const ChunkArrays arrays(shape, ciphertexts, is_split, scratch);
      std::visit([&](const auto& plan) { plan.take_arrays(ciphertexts, scratch); }, kernel);
    });
  };
  const u32 tail = schedule().tail.count;
  return std::max(of_chunk(std::min<size_t>(schedule().chunk, count - tail), false),
                  of_chunk(tail, true));
}

BootstrapPlan plan_bootstrap(const BootstrapShape& shape, size_t count, const DeviceLimits& device,
                             std::string_view variant) {
  if (shape.steps() == 0) throw NoKernel("a bootstrap takes at least one step");
  const std::vector<Variant> candidates = variant.empty()
                                              ? fastest_first({shape, {}, count, device})
                                              : std::vector{variant_named(variant)};
  for (const Variant& candidate : candidates) {
    const RotationProblem problem{shape, candidate.key_form(shape), count, device};
    if (!candidate.supports(problem)) continue;
    const BootstrapPlan plan{shape, count, candidate.name, problem.key, candidate.plan(problem)};
    // A kernel for small batches is faster only if a whole wave's keybundles fit in memory.
    if (!plan.schedule().low_on_memory || &candidate == &candidates.back()) return plan;
  }
  throw NoKernel("the ", candidates.back().name, " bootstrap cannot run this shape on this GPU");
}

bool interleaves_key(const BootstrapShape& shape, const DeviceLimits& device) {
  return tensor_cores_bundle(shape) && WidePlan::supports({shape, {}, 1, device});
}

}  // namespace fhegpu::kernels
