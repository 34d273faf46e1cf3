// The keyswitch on the host, whose sums are those of host_sums.hpp, and the C interface's functions
// that plan and run a keyswitch on any context.

#include "kernels/keyswitch/keyswitch.hpp"

#include "kernels/api/plan.hpp"
#include "kernels/keyswitch/host_sums.hpp"

namespace fhegpu::kernels::keyswitch {
namespace {

/// With a modulus of at most 2^32, the low halves of a key's words are zero, and are left out.
HostKeyLayout layout_of(const KeyswitchShape& shape) {
  return {.inputs = shape.input_dimension,
          .levels = static_cast<size_t>(shape.keyswitch.levels),
          .row_words = shape.output_words(),
          .width = shape.word_bits() == 32 ? WordWidth::k32 : WordWidth::k64};
}

/// Switches `count` ciphertexts in one pass over the key. `Word` has the key's width.
template <class Word>
void keyswitch_together(InstructionSet instructions, const KeyswitchShape& shape, KeyswitchKey key,
                        LweInputs inputs, size_t count, LweOutputs outputs) {
  HostSums<Word> sums(count, shape.output_words());
  sums.subtract_products(
      instructions, key, shape.input_dimension, shape.keyswitch,
      [&](size_t c, size_t i) { return BalancedDigits(inputs[c][i], shape.keyswitch); });
  for (size_t c = 0; c < count; ++c) {
    const InputWords sum{sums[c], layout_of(shape).width};
    const u64 body = shape.output_body(inputs[c][shape.input_dimension]);
    for (size_t j = 0; j < shape.output_dimension; ++j) outputs[c].store(j, sum[j]);
    outputs[c].store(shape.output_dimension, sum[shape.output_dimension] + body);
  }
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] size_t key_bytes(const KeyswitchShape& shape) const override {
    return layout_of(shape).bytes();
  }

  void store_key(const KeyswitchShape& shape, const KeyswitchRows& rows,
                 KeyswitchKey key) const override {
    layout_of(shape).store(threads_, rows, key);
  }

  [[nodiscard]] PlannedKeyswitch plan(const KeyswitchShape& shape, size_t count) const override {
    const auto switch_group = layout_of(shape).width == WordWidth::k32 ? keyswitch_together<u32>
                                                                       : keyswitch_together<u64>;
    const auto run = [=, threads = threads_](KeyswitchKey key, LweInputs inputs, LweOutputs outputs,
                                             Scratch, void*) {
      for_each_group(threads, count, kMostTogether, [&](size_t first, size_t size) {
        switch_group(threads.instructions, shape, key, inputs.from(first), size,
                     outputs.from(first));
      });
    };
    return {kHostVariant, 0, run};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::keyswitch

using namespace fhegpu::kernels;

using KeyswitchCall = PlanOf<KeyedPlan, keyswitch::PlannedKeyswitch>;

fhegpu_status fhegpu_plan_keyswitch(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                    size_t count, const fhegpu_plan_options* options,
                                    fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_keyswitch, [&] {
    auto made = std::make_unique<KeyswitchCall>(context, set, count, options, kForKeyswitch);
    made->planned = keyswitch::Implementation::on(*made->context)->plan(made->set.keyswitch, count);
    return made;
  });
}

fhegpu_status fhegpu_keyswitch(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                               fhegpu_input inputs, fhegpu_output outputs,
                               fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<KeyswitchCall>("fhegpu_plan_keyswitch", plan);
    const KeyswitchKey key = own.keyswitch_key(keyswitch_key);
    ArrayChecks arrays = own.array_checks();
    const LweInputs large = arrays.inputs(inputs, own.set.large_words());
    const LweOutputs small = arrays.outputs(outputs, own.set.small_words());
    own.planned.run(key, large, small, arrays.scratch(workspace, own.scratch_bytes()),
                    workspace.stream);
  });
}
