// The keyswitch on the host, which follows the formula in keyswitch.hpp directly, and the C
// interface's functions that plan and run a keyswitch on any context.

#include "kernels/keyswitch/keyswitch.hpp"

#include <algorithm>
#include <vector>

#include "kernels/api/plan.hpp"
#include "kernels/runtime/vectorized.hpp"

namespace fhegpu::kernels::keyswitch {
namespace {

/// The most ciphertexts that a thread switches together, so that they share each read of the key.
constexpr size_t kMostTogether = 16;

/// Switches `count` ciphertexts in one pass over the key, which is [input][level][output word].
FHEGPU_INLINE void keyswitch_together(const KeyswitchShape& shape, const u64* key, LweInputs inputs,
                                      size_t count, LweOutputs outputs) {
  const size_t width = shape.output_words();
  std::vector<u64> sums(count * width);
  for (size_t c = 0; c < count; ++c) {
    sums[c * width + width - 1] = shape.output_body(inputs[c][shape.input_dimension]);
  }
  for (size_t i = 0; i < shape.input_dimension; ++i, key += shape.keyswitch.levels * width) {
    for (size_t c = 0; c < count; ++c) {
      BalancedDigits digits(inputs[c][i], shape.keyswitch);
      u64* const output = &sums[c * width];
      for (int level = 0; level < shape.keyswitch.levels; ++level) {
        const auto digit = static_cast<u64>(digits.next(shape.keyswitch.base_log));
        for (size_t j = 0; j < width; ++j) output[j] -= digit * key[level * width + j];
      }
    }
  }
  for (size_t c = 0; c < count; ++c) {
    for (size_t j = 0; j < width; ++j) outputs[c].store(j, sums[c * width + j]);
  }
}

/// The keyswitch on the host's threads. It keeps the key in TFHE-rs's layout.
class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] size_t key_bytes(const KeyswitchShape& shape) const override {
    return shape.input_dimension * words_per_input(shape) * sizeof(u64);
  }

  void store_key(const KeyswitchShape& shape, const KeyswitchRows& rows,
                 KeyswitchKey key) const override {
    copy_rows(rows, words_per_input(shape), key);
  }

  [[nodiscard]] PlannedKeyswitch plan(const KeyswitchShape& shape, size_t count) const override {
    const size_t together = std::clamp<size_t>(count / threads_.count, 1, kMostTogether);
    const auto run = [=, threads = threads_](KeyswitchKey key, LweInputs inputs, LweOutputs outputs,
                                             Scratch, void*) {
      threads.for_each_run(count, together, [&](size_t first, size_t end) {
        vectorized(threads.instructions, [&](auto) {
          keyswitch_together(shape, reinterpret_cast<u64*>(key.bytes), inputs.from(first),
                             end - first, outputs.from(first));
        });
      });
    };
    return {kHostVariant, 0, run};
  }

 private:
  static size_t words_per_input(const KeyswitchShape& shape) {
    return size_t{shape.output_words()} * shape.keyswitch.levels;
  }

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
  return create(plan, "plan", [&] {
    auto made = std::make_unique<KeyswitchCall>(context, set, count, options, kForKeyswitch);
    made->planned = keyswitch::Implementation::on(*made->context)->plan(made->set.keyswitch, count);
    return made.release();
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
