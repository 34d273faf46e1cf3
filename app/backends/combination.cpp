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
  const std::byte* const first = arrays.memory(operand).data();
  const size_t offset = (wire - stage.first_wires[array]) * operand.width * operand.word_bytes;
  return array == 0 ? WireRows{first + offset, operand.rows / stage.instances * operand.width}
                    : WireRows{first + offset * stage.instances, operand.width};
}

/// Works as sums_on_gpu() does, in host memory. `Stored` is the type of the arrays' words.
template <class Stored>
Device::Enqueue sums_on_host(const Combination& stage, const std::vector<circuit::Sum>& sums,
                             const std::vector<WireRows>& wires, std::byte* outputs) {
  const size_t width = stage.outputs.width;
  const size_t instances = stage.instances;
  const bool by_instance = stage.target == circuit::Executor::Target::kOutputs;
  const Word delta = stage.delta >> (kWordBits - 8 * sizeof(Stored));
  return [=] {
    parallel_for(sums.size() * instances, [&](size_t row) {
      const size_t instance = by_instance ? row / sums.size() : row % instances;
      const circuit::Sum& sum = sums[by_instance ? row % sums.size() : row / instances];
      const std::span total(reinterpret_cast<Stored*>(outputs) + row * width, width);
      std::ranges::fill(total, 0);
      total.back() = static_cast<Stored>(sum.constant * delta);
      for (const auto& [wire, coefficient] : sum.terms) {
        const Stored* const lwe =
            reinterpret_cast<const Stored*>(wires[wire].first) + instance * wires[wire].stride;
        for (size_t i = 0; i < width; ++i) total[i] += static_cast<Stored>(coefficient) * lwe[i];
      }
    });
  };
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
  std::byte* const outputs = arrays.memory(stage.outputs).data();
  if (arrays.device().is_gpu())
    return {{}, sums_on_gpu(stage, sums, wires, outputs, arrays.device())};
  return {{},
          stage.outputs.word_bytes == sizeof(Word)
              ? sums_on_host<Word>(stage, sums, wires, outputs)
              : sums_on_host<HalfWord>(stage, sums, wires, outputs)};
}

}  // namespace fhegpu::backends
