// A circuit's inputs and outputs are laid out as [instance][block], and the sums and wires of its
// rounds as [wire][instance].

#include "app/backends/combination.hpp"

#include "app/model/host.hpp"

namespace fhegpu::backends {
namespace {

/// Returns the place of every wire so far, by the wire's number.
std::vector<WireRows> rows_of_wires(const Combination& stage, JobArrays& arrays) {
  std::vector<WireRows> rows;
  for (const Operand& operand : stage.wires) {
    const Word* const words = arrays.words(operand);
    const size_t wires = operand.rows / stage.instances;
    const bool is_input = rows.empty();
    for (size_t wire = 0; wire < wires; ++wire) {
      rows.push_back(is_input
                         ? WireRows{words + wire * operand.width, wires * operand.width}
                         : WireRows{words + wire * stage.instances * operand.width, operand.width});
    }
  }
  return rows;
}

}  // namespace

Launch plan_combination(const Combination& stage, JobArrays& arrays) {
  const std::vector<WireRows> wires = rows_of_wires(stage, arrays);
  Word* const outputs = arrays.words(stage.outputs);
  if (arrays.device().is_gpu()) return {{}, sums_on_gpu(stage, wires, outputs, arrays.device())};
  const size_t width = stage.outputs.width;
  const bool by_instance = stage.target == circuit::Executor::Target::kOutputs;
  return {{}, [=] {
            parallel_for(stage.outputs.rows, [&](size_t row) {
              const size_t instance = by_instance ? row / stage.sums.size() : row % stage.instances;
              const circuit::Sum& sum =
                  stage.sums[by_instance ? row % stage.sums.size() : row / stage.instances];
              const std::span total(outputs + row * width, width);
              std::ranges::fill(total, 0);
              total.back() = sum.constant * stage.delta;
              for (const auto& [wire, coefficient] : sum.terms) {
                const Word* const lwe = wires[wire].first + instance * wires[wire].stride;
                for (size_t i = 0; i < width; ++i) total[i] += coefficient * lwe[i];
              }
            });
          }};
}

}  // namespace fhegpu::backends
