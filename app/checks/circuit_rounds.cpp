#include "app/checks/circuit_rounds.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "app/checks/clear_circuit.hpp"
#include "app/checks/phase_check.hpp"
#include "app/harness/patterns.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

std::vector<Word> phases_in(const std::string& array, const Job& job,
                            std::span<const Word> secret) {
  const std::span<const std::byte> memory = job.arrays().memory_named(array);
  LweList lwes(memory.size() / sizeof(Word) / (secret.size() + 1), secret.size() + 1);
  job.arrays().device().copy_now(std::as_writable_bytes(lwes.values()).data(), memory.data(),
                                 memory.size());
  std::vector<Word> phases(lwes.count());
  for (size_t i = 0; i < phases.size(); ++i) phases[i] = reference::phase(lwes[i], secret);
  return phases;
}

void check_rounds(const CircuitTask& task, const Job& job,
                  std::span<const std::vector<Word>> values) {
  const Parameters& set = task.keys->parameters();
  const std::span<const Word> secret = task.keys->secrets().of(set.key_choice);
  const CircuitBounds bounds =
      circuit_bounds(*task.keys, job.product(), 2 * task.circuit.bootstraps() * task.instances);
  std::vector<ClearRun> clear;
  for (const std::vector<Word>& inputs : values)
    clear.emplace_back(task.circuit, set.plaintext_modulus(), inputs);

  const auto sums_are_within_margin = [&](size_t round) {
    const std::vector<Word> phases = phases_in(sums_array(round), job, secret);
    return std::ranges::all_of(std::views::iota(size_t{0}, phases.size()), [&](size_t row) {
      const Word value = clear[row % task.instances].sums[round][row / task.instances];
      return distance(phases[row], value * set.delta()) < bounds.sum_margin;
    });
  };

  size_t first_wire = task.circuit.input_blocks;
  for (size_t index = 0; index < task.circuit.rounds.size(); ++index) {
    if (!bounds.lookups_are_sure && !sums_are_within_margin(index)) return;
    const size_t wires = task.circuit.rounds[index].wires();
    const std::vector<Word> phases = phases_in(wires_array(index), job, secret);
    Comparison comparison(fmt::format("round {} of {}", index + 1, task.circuit.rounds.size()),
                          {{"block"}, {"instance", task.instances}}, bounds.wire_tolerance);
    for (size_t row = 0; row < phases.size(); ++row) {
      const Word expected =
          clear[row % task.instances].wires[first_wire + row / task.instances] * set.delta();
      comparison.add(row, {&expected, 1}, {&phases[row], 1});
    }
    comparison.conclude();
    first_wire += wires;
  }
}

}  // namespace

void find_first_wrong_round(const CircuitTask& task, const Job& job,
                            std::span<const std::vector<Word>> values, Inspection& inspection) {
  if (!job.arrays().memory_named(wires_array(0)).empty()) return check_rounds(task, job, values);
  Task again = task;
  std::get<CircuitTask>(again).round_by_round = true;
  if (const auto rounds = inspection.run_stage("rounds", again))
    check_rounds(task, *rounds, values);
}

}  // namespace fhegpu::ops
