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

  /// Checks the caller's arguments, and squashes with its `tables` or else with the identity's.
  void run(const fhegpu_key* squashing_key, fhegpu_input inputs, std::optional<fhegpu_input> tables,
           fhegpu_output outputs, fhegpu_workspace workspace) const {
    const BootstrapKey key =
        checked_key(squashing_key, "squashing_key", key_layout, {shape.limbs.in_key()})
            .bootstrap_key();
    const u64* const zeros = drift_reduction.required_zeros(squashing_key->key, "squashing_key");
    ArrayChecks arrays = array_checks();
    const LweInputs small = arrays.inputs(inputs, set.small_words());
    const GlweInputs glwes =
        tables ? arrays.tables(*tables, 2 * shape.bootstrap.glwe_words()) : GlweInputs{};
    const LweOutputs squashed =
        arrays.outputs(outputs, 2 * (shape.bootstrap.large_dimension() + 1));
    Scratch scratch = arrays.scratch(workspace, scratch_bytes());

    const LweInputs reduced = drift_reduction.run(zeros, small, scratch, workspace.stream);
    planned.run(key, reduced, glwes, squashed, scratch, workspace.stream);
  }

  SquashShape shape{};
  drift::DriftReduction drift_reduction;
  squash::PlannedSquash planned{};
};

}  // namespace

fhegpu_status fhegpu_plan_squash(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                 size_t count, const fhegpu_plan_options* options,
                                 fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_squash, [&] {
    auto made = std::make_unique<SquashCall>(context, set, count, options, FHEGPU_SQUASHING_KEY);
    made->shape = checked_squashing(set);
    made->drift_reduction =
        drift::DriftReduction(made->context, set, FHEGPU_SQUASHING_DRIFT_KEY, count);
    made->planned = squash::Implementation::on(*made->context)->plan(made->shape, count);
    return made;
  });
}

fhegpu_status fhegpu_squash(const fhegpu_plan* plan, const fhegpu_key* squashing_key,
                            fhegpu_input inputs, fhegpu_output outputs,
                            fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<SquashCall>("fhegpu_plan_squash", plan)
        .run(squashing_key, inputs, std::nullopt, outputs, workspace);
  });
}

fhegpu_status fhegpu_squash_with_tables(const fhegpu_plan* plan, const fhegpu_key* squashing_key,
                                        fhegpu_input inputs, fhegpu_input tables,
                                        fhegpu_output outputs, fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<SquashCall>("fhegpu_plan_squash", plan)
        .run(squashing_key, inputs, tables, outputs, workspace);
  });
}
