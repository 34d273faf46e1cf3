// The Builder's checks of range and noise, and the scheduler that turns its nodes into rounds.

#include "kernels/circuit/builder.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <unordered_map>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels::circuit {
namespace {

Range operator*(i64 factor, Range range) {
  return factor < 0 ? Range{factor * range.most, factor * range.least}
                    : Range{factor * range.least, factor * range.most};
}

Range operator+(Range a, Range b) { return {a.least + b.least, a.most + b.most}; }

/// Returns whether each of the numbers is `step` more than the one before it.
bool rise_by(const std::vector<i64>& numbers, i64 step) {
  return std::ranges::adjacent_find(numbers, [=](i64 a, i64 b) { return b - a != step; }) ==
         numbers.end();
}

/// Returns the sum of a boolean set's wires that has the phase first_phase + 2 * factor * value, in
/// eighths. A wire is twice its bit, less 1.
Sum in_eighths(const Value& value, GatePhases phases) {
  Sum sum = phases.factor * value;
  sum.constant = phases.first_phase + 2 * sum.constant;
  for (const Term& term : sum.terms) sum.constant += term.coefficient;
  return sum;
}

}  // namespace

std::optional<GatePhases> as_gate(std::span<const i64> results) {
  // These keep every phase as far as it can be from 0 and 1/2, where the table changes its sign.
  constexpr std::array<GatePhases, 6> kCandidates{{{1, 1}, {1, 3}, {1, 5}, {1, 7}, {2, 2}, {2, 6}}};
  for (const GatePhases phases : kCandidates) {
    const auto result_at = [&](i64 x) -> i64 {
      return (phases.first_phase + 2 * phases.factor * x) % 8 < 4 ? 1 : 0;
    };
    if (std::ranges::equal(results, std::views::iota(i64{0}, std::ssize(results)), {}, {},
                           result_at))
      return phases;
  }
  return {};
}

Value& Value::operator+=(const Value& other) {
  for (const Term& term : other.terms) {
    const auto place = std::ranges::lower_bound(terms, term.wire, {}, &Term::wire);
    if (place != terms.end() && place->wire == term.wire) {
      place->coefficient += term.coefficient;
    } else {
      terms.insert(place, term);
    }
  }
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  constant += other.constant;
  bounds = bounds + other.bounds;
  return *this;
}

Value operator*(i64 factor, Value value) {
  if (factor == 0) return 0;
  for (Term& term : value.terms) term.coefficient *= factor;
  value.constant *= factor;
  value.bounds = factor * value.bounds;
  return value;
}

size_t ByInput::operator()(const Node* node) const {
  constexpr size_t kOddFactor = 0x9e3779b97f4a7c15;
  size_t hash = node->input.constant;
  for (const auto& [wire, coefficient] : node->input.terms)
    hash = (hash * kOddFactor + wire) * kOddFactor + coefficient;
  return hash;
}

size_t Builder::ByLookup::operator()(u32 node) const {
  const Node& lookup = (*nodes)[node];
  return ByInput{}(&lookup) ^ std::hash<const void*>{}(lookup.results);
}

bool Builder::ByLookup::operator()(u32 a, u32 b) const {
  return (*nodes)[a].results == (*nodes)[b].results && ByInput{}(&(*nodes)[a], &(*nodes)[b]);
}

Range Builder::range(const Value& value) const {
  Range sum{value.constant, value.constant};
  for (const auto& [node, coefficient] : value.terms) sum = sum + coefficient * nodes_[node].range;
  return {std::max(sum.least, value.bounds.least), std::min(sum.most, value.bounds.most)};
}

i64 Builder::noise_level(const Value& value) const {
  i64 level = 0;
  for (const auto& [node, coefficient] : value.terms)
    level += std::abs(coefficient) * nodes_[node].noise_level;
  return level;
}

bool Builder::fits_a_lookup(const Value& value) const {
  return range(value).size() <= limits_.plaintext_modulus &&
         noise_level(value) <= limits_.noise_level;
}

Value Builder::value_of(u32 node) const {
  Value value;
  value.terms = {{node, 1}};
  value.bounds = nodes_[node].range;
  return value;
}

Value Builder::input(Range range, u32 noise_level) {
  nodes_.push_back({.range = range, .noise_level = noise_level});
  return value_of(static_cast<u32>(nodes_.size() - 1));
}

bool Builder::fit_a_table(const std::vector<i64>& results) const {
  const i64 p = limits_.plaintext_modulus;
  for (i64 x = p; x < std::ssize(results); ++x) {
    if (modulo(results[x] + results[x - p], 2 * p) != 0) return false;
  }
  return true;
}

Value Builder::shared_node(Node node) {
  nodes_.push_back(std::move(node));
  const auto [index, is_new] = lookups_.insert(static_cast<u32>(nodes_.size() - 1));
  if (!is_new) nodes_.pop_back();
  return value_of(*index);
}

Value Builder::lookup_node(Sum input, std::vector<i64> results, u32 line) {
  const auto [least, most] = std::ranges::minmax(results);
  if (least == most) return least;
  return shared_node({.range = {least, most},
                      .input = std::move(input),
                      .results = &*results_.insert(std::move(results)).first,
                      .line = line});
}

Value Builder::gate_node(const Value& input, const std::vector<i64>& results, u32 line) {
  const std::optional<GatePhases> phases = as_gate(results);
  if (!phases) {
    throw NoKernel(
        "the circuit looks up a function that is no gate of a boolean set, whose results must "
        "repeat 0, 1 or 0, 0, 1, 1");
  }
  return shared_node({.range = {0, 1},
                      .input = in_eighths(input, *phases),
                      .results = &*results_.emplace(limits_.plaintext_modulus, 1).first,
                      .line = line});
}

Value Builder::lookup(const Value& value, const std::function<i64(i64)>& function, u32 line) {
  const Range inputs = range(value);
  const auto too_wide = [&] {
    return NoKernel("the circuit looks up a sum with ", inputs.size(),
                    " values, but message_modulus * carry_modulus is ", limits_.plaintext_modulus);
  };
  if (inputs.size() > 2 * limits_.plaintext_modulus) throw too_wide();
  std::vector<i64> results;
  for (i64 x = inputs.least; x <= inputs.most; ++x) results.push_back(function(x));
  if (rise_by(results, 0)) return results[0];

  // The input is shifted to start at 0, where its table starts. Lookups that differ only by such a
  // shift are then equal, and become one node.
  Value shifted = value - inputs.least;
  for (const i64 slope : {1, -1}) {
    if (noise_level(value) <= 1 && rise_by(results, slope)) return slope * shifted + results[0];
  }
  if (const Node& inner = nodes_[value.terms[0].wire];
      value.terms.size() == 1 && !inner.is_input() && !has_gates()) {
    std::vector<i64> composed;
    for (const i64 result : *inner.results) {
      // A result that would put the value outside of its bounds cannot occur.
      const i64 x = value.terms[0].coefficient * result + shifted.constant;
      composed.push_back(results[std::clamp<i64>(x, 0, inputs.size() - 1)]);
    }
    if (fit_a_table(composed)) return lookup_node(inner.input, std::move(composed), line);
  }

  if (!has_gates() && !fit_a_table(results)) throw too_wide();
  if (noise_level(value) > limits_.noise_level) {
    throw NoKernel("the circuit has a sum of noise level ", noise_level(value),
                   ", but max_noise_level is ", limits_.noise_level);
  }
  if (has_gates()) return gate_node(shifted, results, line);
  return lookup_node({std::move(shifted.terms), shifted.constant}, std::move(results), line);
}

Value Builder::refreshed(const Value& value, i64 level) {
  return noise_level(value) <= level ? value : lookup(value, std::identity{});
}

namespace {

/// Returns the lookup nodes of each round. A lookup goes into the round after the latest one that
/// it reads, and is left out if no output depends on it.
std::vector<std::vector<u32>> nodes_by_round(const std::deque<Node>& nodes,
                                             std::span<const Value> outputs) {
  std::vector<bool> is_used(nodes.size());
  const auto use = [&](const Sum& sum) {
    for (const Term& term : sum.terms) is_used[term.wire] = true;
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
    for (const Term& term : nodes[node].input.terms)
      round = std::max(round, ready_after[term.wire]);
    ready_after[node] = round + 1;
    rounds.resize(std::max(rounds.size(), round + 1));
    rounds[round].push_back(node);
  }
  return rounds;
}

/// Turns the nodes of each round into a Round, and numbers the wires as it goes.
class Scheduler {
 public:
  Scheduler(const std::deque<Node>& nodes, const Limits& limits)
      : nodes_(nodes), limits_(limits), wire_of_(nodes.size()) {
    for (size_t node = 0; node < nodes.size(); ++node) {
      if (nodes[node].is_input()) wire_of_[node] = wires_++;
    }
  }

  /// Returns the wires so far, which before the first round are the inputs.
  [[nodiscard]] size_t wires() const { return wires_; }

  /// Returns the next round, which computes the nodes `lookups`. Equal tables are stored once.
  Round add_round(std::span<const u32> lookups) {
    const std::vector<Bootstrap> bootstraps = paired(lookups);
    Round round;
    std::map<std::vector<u64>, u32> index_of_table;
    for (u32 i = 0; i < bootstraps.size(); ++i) {
      const Bootstrap& functions = bootstraps[i];
      round.inputs.push_back(in_wires(nodes_[functions[0]].input));
      const auto [entry, is_new] =
          index_of_table.try_emplace(table_of(functions), static_cast<u32>(round.tables.size()));
      if (is_new) round.tables.push_back(entry->first);
      round.table_indices.push_back(entry->second);
      round.functions = std::max(round.functions, static_cast<u32>(functions.size()));
      round.lines.resize(round.functions * bootstraps.size());
      for (size_t f = 0; f < functions.size(); ++f) {
        const size_t place = f * bootstraps.size() + i;
        wire_of_[functions[f]] = static_cast<u32>(wires_ + place);
        round.lines[place] = nodes_[functions[f]].line;
      }
    }
    wires_ += static_cast<u32>(round.wires());
    return round;
  }

  /// Turns a sum of nodes into a sum of wires. The rounds of all its nodes must have been added.
  [[nodiscard]] Sum in_wires(Sum sum) const {
    for (Term& term : sum.terms) term.wire = wire_of_[term.wire];
    return sum;
  }

 private:
  /// The nodes that one bootstrap computes: one lookup, or the two of a many-LUT.
  using Bootstrap = std::vector<u32>;

  /// Groups lookups into bootstraps. Two lookups of one input share a bootstrap if each needs only
  /// half of the table, and the limits allow many-LUTs.
  [[nodiscard]] std::vector<Bootstrap> paired(std::span<const u32> lookups) const {
    std::vector<Bootstrap> bootstraps;
    std::unordered_map<const Node*, size_t, ByInput, ByInput> with_half_a_table_free;
    for (const u32 index : lookups) {
      const Node* const node = &nodes_[index];
      if (limits_.many_lut && 2 * std::ssize(*node->results) <= limits_.plaintext_modulus) {
        if (const auto partner = with_half_a_table_free.extract(node)) {
          bootstraps[partner.mapped()].push_back(index);
          continue;
        }
        with_half_a_table_free[node] = bootstraps.size();
      }
      bootstraps.push_back({index});
    }
    return bootstraps;
  }

  /// Returns a bootstrap's table of p values. A second function starts at p / 2.
  [[nodiscard]] std::vector<u64> table_of(const Bootstrap& functions) const {
    const i64 p = limits_.plaintext_modulus;
    std::vector<u64> table(p);
    for (size_t f = 0; f < functions.size(); ++f) {
      // The results from p on are the negatives of earlier ones, which the negacyclic rotation
      // gives by itself.
      const std::vector<i64>& results = *nodes_[functions[f]].results;
      for (i64 x = 0; x < std::min(p, std::ssize(results)); ++x)
        table[f * p / 2 + x] = modulo(results[x], 2 * p);
    }
    return table;
  }

  const std::deque<Node>& nodes_;
  Limits limits_;
  std::vector<u32> wire_of_;
  u32 wires_ = 0;
};

}  // namespace

Circuit Builder::finish(std::span<const Value> outputs) const {
  Scheduler scheduler(nodes_, limits_);
  Circuit circuit;
  circuit.input_blocks = scheduler.wires();
  for (const std::vector<u32>& lookups : nodes_by_round(nodes_, outputs))
    circuit.rounds.push_back(scheduler.add_round(lookups));
  for (const Value& output : outputs) {
    const Sum sum = has_gates() ? in_eighths(output, {1, -1}) : static_cast<const Sum&>(output);
    circuit.outputs.push_back(scheduler.in_wires(sum));
  }
  return circuit;
}

}  // namespace fhegpu::kernels::circuit
