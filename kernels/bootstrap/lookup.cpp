// Lookup, and the C interface's functions that plan and run a bootstrap, a many-LUT, a keyswitch
// with a bootstrap, and keybundles.

#include "kernels/bootstrap/lookup.hpp"

#include <algorithm>

namespace fhegpu::kernels::bootstrap {
namespace {

/// Plans a bootstrap with `functions` outputs for each input. A single function is extracted by the
/// rotation's own kernel. For several, the rotation writes its accumulators to the scratch, so that
/// any variant will do, and they are extracted from there.
PlannedManyLut plan_many_lut(const KeyedPlan& plan, const Lookup::Request& request) {
  const size_t count = request.count;
  const u32 functions = request.functions;
  const BootstrapShape& shape = plan.set.bootstrap;
  const auto implementation = Implementation::on(*plan.context);
  const PlannedBootstrap rotation = implementation->plan(shape, count, variant_of(plan));
  if (functions == 1) return {rotation.choice, rotation.scratch_bytes, rotation.run};

  // Each message has N / messages coefficients of the table, and each function has messages /
  // functions of the messages. Their product is the usual distance between two functions.
  const u32 messages = 1U << (plan.set.plaintext_bits - 1);
  const u32 stride = request.function_stride != 0
                         ? request.function_stride
                         : messages / functions * (shape.polynomial_size / messages);
  const PlannedExtraction extraction =
      implementation->plan_extraction(shape, count, {functions, stride});
  const size_t accumulator_bytes = count * shape.glwe_words() * shape.word_bytes;
  const auto run = [=](const BootstrapKey& key, const BootstrapInputs& inputs, LweOutputs outputs,
                       Scratch scratch, void* stream) {
    const GlweOutputs accumulators{scratch.take<u8>(accumulator_bytes), shape.glwe_words(), nullptr,
                                   shape.word_width()};
    rotation.run(key, inputs, accumulators, scratch, stream);
    extraction.run(accumulators.as_inputs(), outputs, scratch, stream);
  };
  return with_own_scratch_on_host(
      *plan.context,
      PlannedManyLut{rotation.choice,
                     Scratch::bytes_for<u8>(accumulator_bytes) + rotation.scratch_bytes, run});
}

}  // namespace

Lookup::Lookup(const KeyedPlan& plan, const fhegpu_parameter_set* given_set, Request request)
    : set_(plan.set),
      request_(request),
      key_form_(Implementation::on(*plan.context)->key_form(set_.bootstrap, variant_of(plan))),
      drift_(plan.context, given_set, FHEGPU_DRIFT_KEY, request.count),
      rotation_(plan_many_lut(plan, request)) {
  if (!request.with_keyswitch) return;
  keyswitch_ =
      keyswitch::Implementation::on(*plan.context)
          ->plan(set_.keyswitch, request.count * (set_.keyswitch_first ? 1 : request.functions));
}

LweOutputs Lookup::take_intermediates(Scratch& scratch) const {
  if (!request_.with_keyswitch) return {};
  return set_.keyswitch_first
             ? take_lwes(scratch, request_.count, set_.small_words(), set_.word_width())
             : take_lwes(scratch, request_.count * request_.functions, set_.large_words(),
                         set_.word_width());
}

size_t Lookup::scratch_bytes() const {
  // The keyswitch and the bootstrap use the rest of the scratch in turn.
  return Scratch::measure([&](Scratch& scratch) { take_intermediates(scratch); }) +
         std::max(keyswitch_.scratch_bytes, drift_.scratch_bytes() + rotation_.scratch_bytes);
}

Lookup::Keys Lookup::checked_keys(const KeyedPlan& plan, const fhegpu_key* keyswitch_key,
                                  const fhegpu_key* bootstrap_key) const {
  constexpr const char* kName = "bootstrap_key";
  Keys keys{
      .keyswitch = request_.with_keyswitch ? plan.keyswitch_key(keyswitch_key) : KeyswitchKey{},
      .bootstrap = plan.bootstrap_key(bootstrap_key, kName, key_form_),
      .drift_zeros = nullptr};
  // A caller who runs the keyswitch separately may run the drift technique separately too.
  keys.drift_zeros = request_.with_keyswitch ? drift_.required_zeros(bootstrap_key->key, kName)
                                             : drift_.optional_zeros(bootstrap_key->key);
  return keys;
}

void Lookup::run_bootstrap(const Keys& keys, LweInputs inputs, GlweInputs tables,
                           LweOutputs outputs, Scratch scratch, void* stream) const {
  // The drift technique takes its outputs from the scratch, and the rotation gets what is left.
  const LweInputs reduced = drift_.run(keys.drift_zeros, inputs, scratch, stream);
  rotation_.run(keys.bootstrap, {reduced, tables, set_.modulus_switch}, outputs, scratch, stream);
}

void Lookup::run(const Keys& keys, LweInputs inputs, GlweInputs tables, LweOutputs outputs,
                 Scratch scratch, void* stream) const {
  if (!request_.with_keyswitch)
    return run_bootstrap(keys, inputs, tables, outputs, scratch, stream);
  const LweOutputs between = take_intermediates(scratch);
  if (set_.keyswitch_first) {
    keyswitch_.run(keys.keyswitch, inputs, between, scratch, stream);
    run_bootstrap(keys, between.as_inputs(), tables, outputs, scratch, stream);
  } else {
    run_bootstrap(keys, inputs, tables, between, scratch, stream);
    keyswitch_.run(keys.keyswitch, between.as_inputs(), outputs, scratch, stream);
  }
}

}  // namespace fhegpu::kernels::bootstrap

using namespace fhegpu::kernels;

namespace {

/// The C functions that make a LookupCall. Each gets a type of plan of its own, so that, for
/// example, fhegpu_bootstrap() refuses a plan from fhegpu_plan_many_lut().
enum class Origin : u8 { kBootstrap, kManyLut, kKeyswitchBootstrap };

/// The plan behind a C handle for a Lookup, which checks the caller's arguments before each run.
/// `MadeBy` says which C function made it.
template <Origin MadeBy>
class LookupCall final : public KeyedPlan {
 public:
  LookupCall(const fhegpu_context* owner, const fhegpu_parameter_set* given_set, size_t items,
             u32 functions, const fhegpu_plan_options* options)
      : KeyedPlan(owner, given_set, items, options, kWithKeyswitch ? kWholeSet : kForBootstrap),
        functions_(checked_functions(functions)),
        lookup_(*this, given_set,
                {count, functions, kWithKeyswitch, this->options().function_stride}) {}

  [[nodiscard]] const KernelChoice& choice() const override { return lookup_.choice(); }
  [[nodiscard]] size_t scratch_bytes() const override { return lookup_.scratch_bytes(); }

  void run(const fhegpu_key* switching, const fhegpu_key* rotating, fhegpu_input inputs,
           fhegpu_input tables, fhegpu_output outputs, fhegpu_workspace workspace) const {
    const bootstrap::Lookup::Keys keys = lookup_.checked_keys(*this, switching, rotating);
    ArrayChecks arrays = array_checks();
    if (kWithKeyswitch) arrays.allow_outputs_over_inputs();
    const LweInputs from =
        arrays.inputs(inputs, kWithKeyswitch ? outer_words() : set.small_words());
    const GlweInputs glwes = arrays.tables(tables, set.bootstrap.glwe_words());
    arrays.set_count(functions_ * count);
    const LweOutputs to =
        arrays.outputs(outputs, kWithKeyswitch ? outer_words() : set.large_words());
    lookup_.run(keys, from, glwes, to, arrays.scratch(workspace, scratch_bytes()),
                workspace.stream);
  }

 private:
  static constexpr bool kWithKeyswitch = MadeBy == Origin::kKeyswitchBootstrap;

  [[nodiscard]] u32 checked_functions(u32 functions) const {
    if (const u32 stride = options().function_stride; stride == 0) {
      const u32 messages = 1U << (set.plaintext_bits - 1);
      require_range("functions", functions, 1, messages / 2,
                    "each needs at least two of the table's values");
    } else {
      require_range("functions", functions, 1, (set.bootstrap.polynomial_size - 1) / stride + 1,
                    "at this options.function_stride no more start within the table");
    }
    require_range("count", count, 0, kMostItems / functions,
                  "all functions together have at most 2^30 outputs");
    return functions;
  }

  u32 functions_;
  bootstrap::Lookup lookup_;
};

using BootstrapCall = LookupCall<Origin::kBootstrap>;
using ManyLutCall = LookupCall<Origin::kManyLut>;
using KeyswitchBootstrapCall = LookupCall<Origin::kKeyswitchBootstrap>;
using KeybundleCall = PlanOf<KeyedPlan, bootstrap::PlannedKeybundle>;

}  // namespace

fhegpu_status fhegpu_plan_bootstrap(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_bootstrap, [&] {
    return std::make_unique<BootstrapCall>(context, set, count, 1, options);
  });
}

fhegpu_status fhegpu_bootstrap(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                               fhegpu_input inputs, fhegpu_input tables, fhegpu_output outputs,
                               fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<BootstrapCall>("fhegpu_plan_bootstrap", plan)
        .run(nullptr, bootstrap_key, inputs, tables, outputs, workspace);
  });
}

fhegpu_status fhegpu_plan_many_lut(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                   size_t count, uint32_t functions,
                                   const fhegpu_plan_options* options, fhegpu_plan** plan) {
  const auto maker = [=](auto owner, auto values, size_t items, auto choices, auto made) {
    return fhegpu_plan_many_lut(owner, values, items, functions, choices, made);
  };
  return create_plan(plan, maker, [&] {
    return std::make_unique<ManyLutCall>(context, set, count, functions, options);
  });
}

fhegpu_status fhegpu_many_lut(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                              fhegpu_input inputs, fhegpu_input tables, fhegpu_output outputs,
                              fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<ManyLutCall>("fhegpu_plan_many_lut", plan)
        .run(nullptr, bootstrap_key, inputs, tables, outputs, workspace);
  });
}

fhegpu_status fhegpu_plan_keyswitch_bootstrap(const fhegpu_context* context,
                                              const fhegpu_parameter_set* set, size_t count,
                                              const fhegpu_plan_options* options,
                                              fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_keyswitch_bootstrap, [&] {
    return std::make_unique<KeyswitchBootstrapCall>(context, set, count, 1, options);
  });
}

fhegpu_status fhegpu_keyswitch_bootstrap(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                                         const fhegpu_key* bootstrap_key, fhegpu_input inputs,
                                         fhegpu_input tables, fhegpu_output outputs,
                                         fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<KeyswitchBootstrapCall>("fhegpu_plan_keyswitch_bootstrap", plan)
        .run(keyswitch_key, bootstrap_key, inputs, tables, outputs, workspace);
  });
}

fhegpu_status fhegpu_plan_keybundle(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_keybundle, [&] {
    auto made = std::make_unique<KeybundleCall>(context, set, count, options, kForKeybundle);
    require_range("set.grouping_factor", made->set.bootstrap.grouping_factor, 2, 4,
                  "only a multi-bit set has keybundles");
    require_64_bit_torus(made->set, "keybundles");
    made->planned =
        bootstrap::Implementation::on(*made->context)->plan_keybundle(made->set.bootstrap, count);
    return made;
  });
}

fhegpu_status fhegpu_keybundle(const fhegpu_plan* plan, const fhegpu_key* keybundle_key,
                               fhegpu_input inputs, fhegpu_output outputs,
                               fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<KeybundleCall>("fhegpu_plan_keybundle", plan);
    const u64* const key = own.keybundle_key(keybundle_key);
    ArrayChecks arrays = own.array_checks();
    const LweInputs small = arrays.inputs(inputs, own.set.small_words());
    const BootstrapShape& shape = own.set.bootstrap;
    arrays.set_count(own.count * shape.steps());
    u64* const bundles = arrays.outputs_in_order(outputs, shape.ggsw_words());
    own.planned.run(key, small, bundles, arrays.scratch(workspace, own.scratch_bytes()),
                    workspace.stream);
  });
}
