#include "kernels/host/operations.hpp"

namespace fhegpu::kernels::host {

void combine(Threads threads, const circuit::Combination& combination, LweInputs inputs,
             LweInputs wires, LweOutputs outputs) {
  const size_t instances = combination.instances;
  const size_t blocks = combination.input_blocks;
  threads.for_each(combination.sums.size() * instances, [&](size_t index) {
    const size_t instance = index % instances;
    const circuit::Sum& sum = combination.sums[index / instances];
    std::vector<u64> total(combination.lwe_words);
    total.back() = static_cast<u64>(sum.constant) << (64 - combination.plaintext_bits);
    for (const auto& [wire, coefficient] : sum.terms) {
      const InputWords lwe = wire < blocks ? inputs[instance * blocks + wire]
                                           : wires[(wire - blocks) * instances + instance];
      for (size_t i = 0; i < total.size(); ++i) total[i] += coefficient * lwe[i];
    }
    const OutputWords output = outputs[combination.item_of(index / instances, instance)];
    for (size_t i = 0; i < total.size(); ++i) output.store(i, total[i]);
  });
}

}  // namespace fhegpu::kernels::host
