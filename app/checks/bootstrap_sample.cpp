#include "app/checks/bootstrap_sample.hpp"

#include <algorithm>

#include "app/model/parallel.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::ops {

BootstrapSample::BootstrapSample(const BootstrapTask& of, std::vector<size_t> chosen,
                                 const IndexArray& input_indices)
    : task(of), items(std::move(chosen)), small(task.inputs.select(input_indices.at(items))) {
  if (task.keyswitches_first()) small = reference::keyswitch(*task.keys, small);
  const Parameters& set = task.keys->parameters();
  if (set.companions.drift)
    reduced = reference::reduce_drift(*task.keys->companions().drift, small);
  degrees = reference::switch_modulus(set, before_switch());
}

std::vector<ExpectedPhase> BootstrapSample::phases(const IndexArray& table_indices,
                                                   const IndexArray& output_indices) const {
  std::vector<ExpectedPhase> expected(items.size());
  parallel_for(items.size(), [&](size_t i) {
    const auto table = task.tables[table_indices[items[i]]];
    const auto mask = table.first(task.keys->parameters().large_dimension());
    expected[i] = {.ciphertext = output_indices[items[i]],
                   .phase = reference::noiseless_phase(*task.keys, degrees[i], table),
                   .random_table = std::ranges::any_of(mask, [](Word word) { return word != 0; })};
  });
  return expected;
}

}  // namespace fhegpu::ops
