// The host's circuit::Implementation.

#include "kernels/circuit/combination.hpp"

namespace fhegpu::kernels::circuit {
namespace {

/// Forms the sums that `shape` names for every instance. `inputs` has the input blocks, and `wires`
/// all the wires after them.
void combine(Threads threads, const Combination& combination, const CombinationShape& shape,
             LweInputs inputs, LweInputs wires, LweOutputs outputs) {
  threads.for_each(shape.sums * shape.instances, [&](size_t index) {
    const size_t instance = index % shape.instances;
    const Sum& sum = combination.sums[shape.first_sum + index / shape.instances];
    std::vector<u64> total(shape.lwe_words);
    total.back() = sum.constant * combination.delta;
    for (const auto& [wire, coefficient] : sum.terms) {
      const InputWords lwe = shape.wire_of(inputs, wires, wire, instance);
      for (size_t i = 0; i < total.size(); ++i) total[i] += coefficient * lwe[i];
    }
    const OutputWords output = outputs[shape.item_of(index / shape.instances, instance)];
    for (size_t i = 0; i < total.size(); ++i) output.store(i, total[i]);
  });
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] PlannedCombination plan(const Combination& sums) const override {
    return {kHostVariant, 0,
            [sums, threads = threads_](const CombinationShape& shape, LweInputs inputs,
                                       LweInputs wires, LweOutputs outputs, Scratch, void*) {
              combine(threads, sums, shape, inputs, wires, outputs);
            }};
  }

  [[nodiscard]] PlannedIndices plan_indices() const override {
    return {kHostVariant, 0, [](const RoundIndices& indices, Scratch, void*) {
              for (size_t item = 0; item < indices.items(); ++item) indices.write(item);
            }};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::circuit
