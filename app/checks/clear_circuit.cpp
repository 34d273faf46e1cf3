#include "app/checks/clear_circuit.hpp"

#include <algorithm>
#include <iterator>

namespace fhegpu::ops {

ClearRun::ClearRun(const circuit::Circuit& circuit, Word plaintext_modulus,
                   std::vector<Word> inputs)
    : wires(std::move(inputs)) {
  const Word p = plaintext_modulus;
  const auto value_of = [&](const circuit::Sum& sum) {
    Word total = sum.constant;
    for (const auto& [wire, coefficient] : sum.terms) total += coefficient * wires.at(wire);
    return total % (2 * p);
  };
  for (const circuit::Round& round : circuit.rounds) {
    std::ranges::transform(round.inputs, std::back_inserter(sums.emplace_back()), value_of);
    std::vector<Word> results;
    results.reserve(round.wires());
    for (size_t wire = 0; wire < round.wires(); ++wire) {
      const size_t function = wire / round.inputs.size();
      const size_t lookup = wire % round.inputs.size();
      const Word position = sums.back()[lookup] + function * (p / round.functions);
      const Word value = round.tables[round.table_indices[lookup]][position % p];
      // A rotation past the table's end negates it.
      results.push_back((position / p % 2 == 0 ? value : -value) % (2 * p));
    }
    wires.insert(wires.end(), results.begin(), results.end());
  }
  for (const circuit::Sum& sum : circuit.outputs) outputs.push_back(value_of(sum));
}

}  // namespace fhegpu::ops
