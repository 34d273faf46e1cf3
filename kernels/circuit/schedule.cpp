#include "kernels/circuit/schedule.hpp"

#include <algorithm>
#include <ranges>

namespace fhegpu::kernels::circuit {
namespace {

/// For each round, its lookups.
std::vector<std::vector<u32>> nodes_by_round(std::span<const Node> nodes,
                                             std::span<const Value> outputs) {
  std::vector<bool> is_used(nodes.size());
  const auto use = [&](const Value& value) {
    for (const u32 node : value.coefficients | std::views::keys) is_used[node] = true;
  };
  std::ranges::for_each(outputs, use);
  // A node reads only earlier ones, so one pass in each direction suffices.
  for (size_t node = nodes.size(); node-- > 0;) {
    if (is_used[node]) use(nodes[node].input);
  }

  std::vector<std::vector<u32>> rounds;
  std::vector<size_t> ready_after(nodes.size());
  for (u32 node = 0; node < nodes.size(); ++node) {
    if (!is_used[node] || nodes[node].is_input()) continue;
    size_t round = 0;
    for (const u32 read : nodes[node].input.coefficients | std::views::keys)
      round = std::max(round, ready_after[read]);
    ready_after[node] = round + 1;
    rounds.resize(std::max(rounds.size(), round + 1));
    rounds[round].push_back(node);
  }
  return rounds;
}

class Scheduler {
 public:
  Scheduler(std::span<const Node> nodes, const Limits& limits)
      : nodes_(nodes), limits_(limits), wire_of_(nodes.size()) {
    for (; wires_ < nodes.size() && nodes[wires_].is_input(); ++wires_) wire_of_[wires_] = wires_;
  }

  [[nodiscard]] size_t wires() const { return wires_; }

  Round add_round(std::span<const u32> lookups) {
    const std::vector<Bootstrap> bootstraps = paired(lookups);
    Round round;
    std::map<std::vector<u64>, u32> index_of_table;
    for (u32 i = 0; i < bootstraps.size(); ++i) {
      const Bootstrap& functions = bootstraps[i];
      round.inputs.push_back(sum_of(nodes_[functions[0]].input));
      const auto [entry, is_new] =
          index_of_table.try_emplace(table_of(functions), static_cast<u32>(round.tables.size()));
      if (is_new) round.tables.push_back(entry->first);
      round.table_indices.push_back(entry->second);
      round.functions = std::max(round.functions, static_cast<u32>(functions.size()));
      for (size_t f = 0; f < functions.size(); ++f)
        wire_of_[functions[f]] = static_cast<u32>(wires_ + f * bootstraps.size() + i);
    }
    wires_ += static_cast<u32>(round.wires());
    return round;
  }

  [[nodiscard]] Sum sum_of(const Value& value) const {
    Sum sum{{}, value.constant};
    for (const auto& [node, coefficient] : value.coefficients)
      sum.terms.push_back({wire_of_[node], coefficient});
    return sum;
  }

 private:
  /// The nodes that one bootstrap computes: one lookup, or the two of a many-LUT.
  using Bootstrap = std::vector<u32>;

  /// Two lookups of one input share a bootstrap if each needs only half of the table.
  [[nodiscard]] std::vector<Bootstrap> paired(std::span<const u32> lookups) const {
    std::vector<Bootstrap> bootstraps;
    std::map<Value, size_t> with_half_a_table_free;
    for (const u32 node : lookups) {
      const auto& [range, input, results] = nodes_[node];
      const bool fits_half_a_table = 2 * std::ssize(*results) <= limits_.plaintext_modulus;
      if (const auto partner = with_half_a_table_free.extract(input)) {
        bootstraps[partner.mapped()].push_back(node);
        continue;
      }
      if (limits_.many_lut && fits_half_a_table) with_half_a_table_free[input] = bootstraps.size();
      bootstraps.push_back({node});
    }
    return bootstraps;
  }

  [[nodiscard]] std::vector<u64> table_of(const Bootstrap& functions) const {
    const i64 p = limits_.plaintext_modulus;
    std::vector<u64> table(p);
    for (size_t f = 0; f < functions.size(); ++f) {
      // The results from p on are the negatives of earlier ones, which a rotation gives by itself.
      const std::vector<i64>& results = *nodes_[functions[f]].results;
      for (i64 x = 0; x < std::min(p, std::ssize(results)); ++x)
        table[f * p / 2 + x] = modulo(results[x], 2 * p);
    }
    return table;
  }

  std::span<const Node> nodes_;
  Limits limits_;
  std::vector<u32> wire_of_;
  u32 wires_ = 0;
};

}  // namespace

Circuit schedule(std::span<const Node> nodes, std::span<const Value> outputs,
                 const Limits& limits) {
  Scheduler scheduler(nodes, limits);
  Circuit circuit;
  circuit.input_blocks = scheduler.wires();
  for (const std::vector<u32>& lookups : nodes_by_round(nodes, outputs))
    circuit.rounds.push_back(scheduler.add_round(lookups));
  for (const Value& output : outputs) circuit.outputs.push_back(scheduler.sum_of(output));
  return circuit;
}

}  // namespace fhegpu::kernels::circuit
