// The C interface's functions that plan and run a squash. They check the arguments, and run the
// drift technique before the squash if the set has it.

#include "kernels/squash/squash.hpp"

#include "kernels/api/plan.hpp"
#include "kernels/drift/drift.hpp"

using namespace fhegpu::kernels;

namespace {

/// The plan behind the handle that fhegpu_plan_squash() returns.
struct SquashCall final : CompanionPlan {
  using CompanionPlan::CompanionPlan;

  [[nodiscard]] const KernelChoice& choice() const override { return planned.choice; }
  [[nodiscard]] size_t scratch_bytes() const override {
    return drift_reduction.scratch_bytes() + planned.scratch_bytes;
  }

  SquashShape shape{};
  drift::DriftReduction drift_reduction;
  squash::PlannedSquash planned{};
};

}  // namespace

fhegpu_status fhegpu_plan_squash(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                 size_t count, const fhegpu_plan_options* options,
                                 fhegpu_plan** plan) {
  return create(plan, "plan", [&] {
    auto made = std::make_unique<SquashCall>(context, set, count, options, FHEGPU_SQUASHING_KEY);
    made->shape = checked_squashing(set);
    made->drift_reduction =
        drift::DriftReduction(made->context, set, FHEGPU_SQUASHING_DRIFT_KEY, count);
    made->planned = squash::Implementation::on(*made->context)->plan(made->shape, count);
    return made.release();
  });
}

fhegpu_status fhegpu_squash(const fhegpu_plan* plan, const fhegpu_key* squashing_key,
                            fhegpu_input inputs, fhegpu_output outputs,
                            fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<SquashCall>("fhegpu_plan_squash", plan);
    const BootstrapKey key =
        own.checked_key(squashing_key, "squashing_key", own.key_layout, {own.shape.limbs.in_key()})
            .bootstrap_key();
    const u64* const zeros =
        own.drift_reduction.required_zeros(squashing_key->key, "squashing_key");
    ArrayChecks arrays = own.array_checks();
    const LweInputs small = arrays.inputs(inputs, own.set.small_words());
    const LweOutputs squashed =
        arrays.outputs(outputs, 2 * (own.shape.bootstrap.large_dimension() + 1));
    Scratch scratch = arrays.scratch(workspace, own.scratch_bytes());

    const LweInputs reduced = own.drift_reduction.run(zeros, small, scratch, workspace.stream);
    own.planned.run(key, reduced, squashed, scratch, workspace.stream);
  });
}
