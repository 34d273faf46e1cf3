#include "kernels/pbs/plan.hpp"

#include <algorithm>
#include <array>

#include "kernels/pbs/precision.hpp"
#include "kernels/pbs/rotation_plans.hpp"
#include "kernels/pbs/streaming.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/types/tuned_shape.hpp"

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
      narrow *= wide ? 3 : 2;  // Waves that still beat one of `wide`, or else of `resident`.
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

/// Adds a run on the first of `variants` that can do it.
void add_run(BootstrapPlan& plan, const RotationProblem& problem,
             const std::vector<Variant>& variants) {
  for (const Variant& variant : variants) {
    const auto run = variant.plan(problem);
    // Small-batch kernels pay only if a wave's keybundles fit in memory.
    const bool is_last = &variant == &variants.back();
    if (!run || (!is_last && run->bundled_steps > 0 && run->cramped)) continue;
    if (plan.variant != variant.name) {
      plan.variant.append(plan.variant.empty() ? 0 : 1, '+').append(variant.name);
    }
    plan.key.interleaved = run->interleaved_key;
    plan.runs.push_back(*run);
    plan.scratch_bytes = std::max(plan.scratch_bytes, run->scratch_bytes);
    return;
  }
  throw NoKernel("the " + std::string(variants.back().name) +
                 " bootstrap cannot run this shape on this GPU");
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
  BootstrapPlan plan{.shape = shape, .key = {key_limbs(shape, exact)}, .variant = {}, .runs = {}};
  RotationProblem problem{shape, plan.key.limbs, batch, device};
  if (!variant.empty()) {
    add_run(plan, problem, {find_variant(variant)});
    return plan;
  }

  // A batch just past a whole wave would pay for another, so the rest is planned on its own.
  const size_t wave = size_t{device.multiprocessors} * tuned::kWideCiphertexts;
  const size_t rest = batch % wave;
  if (batch > wave && rest > 0 && rest <= SmallBatches(problem).narrow && plan_wide(problem)) {
    problem.count = batch - rest;
    add_run(plan, problem, {kWide});
    problem.count = rest;
  }
  add_run(plan, problem, preferences(problem));
  return plan;
}

}  // namespace fhegpu::kernels
