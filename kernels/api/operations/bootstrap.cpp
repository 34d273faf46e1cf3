#include "kernels/api/plan.hpp"

using namespace fhegpu::kernels;

using Plan = PlanOf<KeyedPlan, PlannedBootstrap>;

fhegpu_status fhegpu_plan_bootstrap(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan) {
  return create(plan, "plan", [&] {
    auto made = std::make_unique<Plan>(context, set, count, options);
    made->planned = made->context->bootstrap(made->set.bootstrap, count, made->choose_variant());
    return made.release();
  });
}

fhegpu_status fhegpu_bootstrap(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                               fhegpu_input inputs, fhegpu_input tables, fhegpu_output outputs,
                               fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<Plan>("fhegpu_plan_bootstrap", plan);
    const BootstrapKey key = own.bootstrap_key(bootstrap_key);
    ArrayChecks arrays(*own.context, own.count, own.set.width());
    const BootstrapInputs small{arrays.inputs(inputs, own.set.small_words()),
                                arrays.tables(tables, own.set.bootstrap.glwe_words()),
                                own.set.modulus_switch};
    const LweOutputs large = arrays.outputs(outputs, own.set.large_words());
    own.planned.run(key, small, large, arrays.scratch(workspace, own.scratch_bytes()),
                    workspace.stream);
  });
}
