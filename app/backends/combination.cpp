// A circuit's inputs and outputs are laid out as [instance][block], and the sums and wires of its
// rounds as [wire][instance].

#include "app/backends/combination.hpp"

#include <algorithm>

#include "app/model/host.hpp"

namespace fhegpu::backends {
namespace {

WireRows rows_of(size_t wire, const Combination& stage, JobArrays& arrays) {
  const size_t array =
      std::ranges::upper_bound(stage.first_wires, wire) - stage.first_wires.begin() - 1;
  const Operand& operand = stage.wires[array];
  const Word* const words = arrays.words(operand);
  const size_t offset = (wire - stage.first_wires[array]) * operand.width;
  return array == 0 ? WireRows{words + offset, operand.rows / stage.instances * operand.width}
                    : WireRows{words + offset * stage.instances, operand.width};
}

}  // namespace

Launch plan_combination(const Combination& stage, JobArrays& arrays) {
  // Only the wires that these sums read are listed, since a deep circuit has very many others.
  std::vector<circuit::Sum> sums(stage.sums.begin(), stage.sums.end());
  std::vector<WireRows> wires;
  for (circuit::Sum& sum : sums) {
    for (circuit::Term& term : sum.terms) {
      wires.push_back(rows_of(term.wire, stage, arrays));
      term.wire = to_u32(wires.size() - 1);
    }
  }
  Word* const outputs = arrays.words(stage.outputs);
  if (arrays.device().is_gpu())
    return {{}, sums_on_gpu(stage, sums, wires, outputs, arrays.device())};
  const size_t width = stage.outputs.width;
  const bool by_instance = stage.target == circuit::Executor::Target::kOutputs;
  return {{}, [=, instances = stage.instances, delta = stage.delta] {
            parallel_for(sums.size() * instances, [&](size_t row) {
              const size_t instance = by_instance ? row / sums.size() : row % instances;
              const circuit::Sum& sum = sums[by_instance ? row % sums.size() : row / instances];
              const std::span total(outputs + row * width, width);
              std::ranges::fill(total, 0);
              total.back() = sum.constant * delta;
              for (const auto& [wire, coefficient] : sum.terms) {
                const Word* const lwe = wires[wire].first + instance * wires[wire].stride;
                for (size_t i = 0; i < width; ++i) total[i] += coefficient * lwe[i];
              }
            });
          }};
}

}  // namespace fhegpu::backends
