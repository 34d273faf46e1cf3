#include "kernels/host/operations.hpp"

namespace fhegpu::kernels::host {

void combine(Threads threads, const circuit::Combination& combination, LweInputs inputs,
             LweInputs wires, LweOutputs outputs) {
  const std::vector<circuit::Sum>& sums = combination.sums;
  const circuit::CombinationShape& shape = combination.shape;
  threads.for_each(sums.size() * shape.instances, [&](size_t index) {
    const size_t instance = index % shape.instances;
    const size_t sum = index / shape.instances;
    std::vector<u64> total(shape.lwe_words);
    total.back() = sums[sum].constant * combination.delta;
    for (const auto& [wire, coefficient] : sums[sum].terms) {
      const InputWords lwe = shape.wire_of(inputs, wires, wire, instance);
      for (size_t i = 0; i < total.size(); ++i) total[i] += coefficient * lwe[i];
    }
    const OutputWords output = outputs[shape.item_of(sum, sums.size(), instance)];
    for (size_t i = 0; i < total.size(); ++i) output.store(i, total[i]);
  });
}

}  // namespace fhegpu::kernels::host
