#include "kernels/pbs/plan.hpp"

#include <algorithm>
#include <array>

#include "kernels/pbs/precision.hpp"
#include "kernels/pbs/rotation_plans.hpp"
#include "kernels/pbs/streaming.hpp"
#include "kernels/runtime/error.hpp"

namespace fhegpu::kernels {
namespace {

std::optional<RotationPlan> plan_exact(const RotationProblem& problem) {
  // A block of the resident kernel forms its keybundles alone, while the rest of the GPU would
  // idle.
  const bool spreads =
      problem.shape.multi_bit() && problem.count <= problem.device.multiprocessors / 2;
  const auto resident = spreads ? std::nullopt : plan_resident(problem);
  return resident ? resident : plan_staged(problem);
}

struct Variant {
  std::string_view name;
  std::optional<RotationPlan> (*plan)(const RotationProblem&);
  bool exact = false;
};

constexpr Variant kWide{"wide", plan_wide};
constexpr Variant kNarrow{"narrow", plan_narrow};
constexpr Variant kNarrowCluster{"cluster", plan_narrow_cluster};
constexpr Variant kResident{"resident", plan_resident};
constexpr Variant kResidentBundled{"resident-bundled", plan_resident_bundled};
constexpr Variant kStaged{"staged", plan_staged};
constexpr std::array kVariants{kWide,
                               kNarrow,
                               kNarrowCluster,
                               kResident,
                               kResidentBundled,
                               kStaged,
                               Variant{"exact", plan_exact, true},
                               Variant{"exact-resident", plan_resident, true},
                               Variant{"exact-staged", plan_staged, true}};

/// The most ciphertexts that `cluster` and `narrow` do faster than any other, on an H100.
struct SmallBatches {
  size_t cluster;
  size_t narrow;

  explicit SmallBatches(const RotationProblem& problem)
      : cluster(problem.device.multiprocessors / 2), narrow(problem.device.multiprocessors) {
    const auto wide = plan_wide(problem);
    if (!problem.shape.multi_bit()) {
      // Relays that still beat a wave of the next kernel: `narrow`, then `wide` or `resident`.
      cluster = cluster * 7 / 6;
      narrow = wide ? narrow * 23 / 8 : narrow * 2;
    } else if (wide) {
      cluster = most_streamed(RotationKernel::kNarrowCluster, problem.device.multiprocessors);
      narrow = narrow * 8 / 3;  // Five launches of `narrow` take as long as a wave of `wide`.
    }
  }
};

/// The variants from fastest to slowest at this many ciphertexts.
std::vector<Variant> preferences(const RotationProblem& problem) {
  const SmallBatches most(problem);
  if (problem.count <= most.cluster) {
    return {kNarrowCluster, kWide, kResidentBundled, kResident, kStaged};
  }
  if (problem.count <= most.narrow) return {kNarrow, kWide, kResident, kStaged};
  return {kWide, kResident, kStaged};
}

const Variant& find_variant(std::string_view name) {
  const auto found = std::ranges::find(kVariants, name, &Variant::name);
  if (found == kVariants.end()) throw NoKernel("no bootstrap is called " + std::string(name));
  return *found;
}

}  // namespace

bool interleaves_key(const BootstrapShape& shape, const DeviceLimits& device) {
  const auto wide = plan_wide({shape, {}, 1, device});
  return wide && wide->interleaved_key;
}

std::vector<std::string_view> bootstrap_variants() {
  std::vector<std::string_view> names;
  names.reserve(kVariants.size());
  for (const Variant& variant : kVariants) names.push_back(variant.name);
  return names;
}

BootstrapPlan plan_bootstrap(const BootstrapShape& shape, size_t batch, const DeviceLimits& device,
                             std::string_view variant) {
  if (shape.steps() == 0) throw NoKernel("a bootstrap takes at least one step");
  const bool exact = !variant.empty() && find_variant(variant).exact;
  const RotationProblem problem{shape, key_limbs(shape, exact), batch, device};
  const auto candidates =
      variant.empty() ? preferences(problem) : std::vector{find_variant(variant)};
  for (const Variant& candidate : candidates) {
    const auto rotation = candidate.plan(problem);
    // Small-batch kernels pay only if a wave's keybundles fit in memory.
    const bool is_last = &candidate == &candidates.back();
    if (!rotation || (!is_last && rotation->bundled_steps > 0 && rotation->low_on_memory)) continue;
    return {
        shape, {problem.limbs, rotation->interleaved_key}, std::string(candidate.name), *rotation};
  }
  throw NoKernel("the " + std::string(candidates.back().name) +
                 " bootstrap cannot run this shape on this GPU");
}

}  // namespace fhegpu::kernels
