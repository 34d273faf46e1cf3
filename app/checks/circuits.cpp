#include "app/checks/circuits.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/checks/phase_check.hpp"
#include "app/harness/diff.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::checks {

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

std::vector<Word> outputs_of(const circuit::Netlist& netlist, std::span<const Word> inputs,
                             Word false_value) {
  std::vector<bool> signals{false};
  for (const Word input : inputs) signals.push_back(input == 1);
  const auto value_of = [&](circuit::Literal literal) {
    return signals[literal.signal()] != literal.is_negated();
  };
  for (const auto& [a, b, line, is_xor] : netlist.gates)
    signals.push_back(is_xor ? value_of(a) != value_of(b) : value_of(a) && value_of(b));
  std::vector<Word> outputs;
  outputs.reserve(netlist.outputs.size());
  for (const circuit::Literal output : netlist.outputs)
    outputs.push_back(value_of(output) ? 1 : false_value);
  return outputs;
}

CircuitOperands::CircuitOperands(const circuit::Netlist& netlist, Word false_value, size_t instance,
                                 Inputs& inputs)
    : name(instance == 1   ? "all bits clear"
           : instance == 2 ? "all bits set"
                           : "random values"),
      blocks(netlist.input_bits) {
  for (Word& bit : blocks)
    bit = instance == 2 || (instance != 1 && inputs.below(2) == 1) ? 1 : false_value;
}

namespace {

using reference::CircuitKind;
/// A radix integer in the clear: the values of its blocks, from the least significant on.
using Integer = std::vector<Word>;

Integer random_integer(const reference::IntegerOperation& operation, Inputs& inputs) {
  Integer integer(operation.blocks);
  for (size_t i = 0; i < integer.size(); ++i) integer[i] = inputs.below(operation.modulus_of(i));
  return integer;
}

/// The operands of one instance. In a transfer, `a` is the sender's balance and `b` the amount. No
/// other circuit has a receiver.
struct Pair {
  std::string_view name;
  Integer a;
  Integer b;
  Integer receiver;
};

/// Returns random operands, arranged so that `less` or `equal` should give `outcome`.
Pair random_pair(const reference::IntegerOperation& operation, bool outcome, Inputs& inputs) {
  Pair pair{"random values", random_integer(operation, inputs), random_integer(operation, inputs),
            random_integer(operation, inputs)};
  if (operation.kind == CircuitKind::kEqual && outcome) pair.b = pair.a;
  if (std::ranges::lexicographical_compare(std::views::reverse(pair.a),
                                           std::views::reverse(pair.b)) != outcome)
    std::swap(pair.a, pair.b);
  return pair;
}

/// Returns edge case number `edge`. Random operands almost never carry or borrow through every
/// block, or differ only in the lowest one.
Pair edge_pair(const reference::IntegerOperation& operation, size_t edge, Inputs& inputs) {
  const Integer zero(operation.blocks);
  Integer maximum(operation.blocks);
  for (size_t i = 0; i < maximum.size(); ++i) maximum[i] = operation.modulus_of(i) - 1;
  Integer one = zero;
  one.front() = 1;
  Integer top_block = zero;
  top_block.back() = 1;
  const Integer receiver = random_integer(operation, inputs);
  Integer value = random_integer(operation, inputs);
  Integer next = value;
  value.front() = inputs.below(operation.modulus_of(0) - 1);
  next.front() = value.front() + 1;

  const std::array<Pair, kBatchWithEveryEdge - 1> pairs{
      {{"a carry through every block", maximum, one, maximum},
       {"one operand just above the other", value, next, receiver},
       {"equal operands", value, value, receiver},
       {"a borrow through every block", top_block, one, receiver},
       {"the maximum", maximum, maximum, maximum},
       {"zero", zero, zero, zero}}};
  return pairs.at(edge);
}

}  // namespace

CircuitOperands::CircuitOperands(const reference::IntegerOperation& operation, size_t instance,
                                 Seed seed, Inputs& inputs) {
  const bool outcome = (instance + seed) % 2 == 0;
  const bool is_an_edge = instance > 0 && instance < kBatchWithEveryEdge;
  const Pair pair = is_an_edge ? edge_pair(operation, instance - 1, inputs)
                               : random_pair(operation, outcome, inputs);
  const auto append = [&](const Integer& integer) {
    blocks.insert(blocks.end(), integer.begin(), integer.end());
  };
  name = pair.name;
  append(pair.a);
  if (operation.kind == CircuitKind::kTransfer) append(pair.receiver);
  append(pair.b);
  if (operation.kind == CircuitKind::kSelect) blocks.push_back(outcome ? 1 : 0);
}

namespace {

/// Returns the number of lookups in all instances, and at least 1.
size_t lookups_of(const backends::CircuitTask& task) {
  return std::max<size_t>(1, task.circuit.bootstraps() * task.instances);
}

/// Copies the job's array of this name to the host, as ciphertexts of `width` words. Every array of
/// a circuit has words of the same size as its output's.
LweList ciphertexts_in(const std::string& array, const backends::Job& job, size_t width) {
  const std::span<const std::byte> memory = job.arrays().memory_named(array);
  LweList lwes(memory.size() / job.arrays().output_word_bytes() / width, width);
  if (job.word_bits() == kWordBits) {
    job.arrays().device().copy_now(std::as_writable_bytes(lwes.values()).data(), memory.data(),
                                   memory.size());
    return lwes;
  }
  std::vector<HalfWord> halves(lwes.values().size());
  job.arrays().device().copy_now(std::as_writable_bytes(std::span(halves)).data(), memory.data(),
                                 memory.size());
  std::ranges::copy(widened(halves), lwes.values().begin());
  return lwes;
}

/// Returns for each sum the value at which a right lookup reads its table. The reference repeats
/// the keyswitch and the modulus switch exactly, so their noise leaves no doubt. A black box may
/// round as it likes, so it gets a value only if that noise cannot reach another.
std::vector<std::optional<Word>> values_looked_up(const backends::CircuitTask& task, LweList sums) {
  const KeyMaterial& keys = *task.keys;
  const Parameters& set = keys.parameters();
  std::vector<std::optional<Word>> values(sums.count());
  if (keys.backend().black_box) {
    const Word reach = tolerance_for(mean_square_at_rotation(keys, 0), lookups_of(task));
    for (size_t i = 0; i < values.size(); ++i) {
      const Word phase = reference::phase(sums[i], keys.secrets().of(set.key_choice));
      const Word value = reference::decode(set, phase);
      if (reach < set.delta() / 2 - harness::distance(phase, value * set.delta()))
        values[i] = value;
    }
    return values;
  }
  std::vector<size_t> all(values.size());
  std::iota(all.begin(), all.end(), 0);
  const backends::BootstrapTask lookups{task.keys, std::move(sums),        {}, {}, {},
                                        {},        /*with_keyswitch=*/true};
  const BootstrapSample sample(lookups, std::move(all));
  for (size_t i = 0; i < values.size(); ++i) {
    const Word rotation = reference::total_rotation(set, sample.degrees[i], keys.secrets().small);
    values[i] = reference::decode(set, -rotation << (kWordBits - set.degree_bits()));
  }
  return values;
}

/// Compares the phase of every wire with its value in the clear, round by round. The job must show
/// its wires and sums.
void check_rounds(const backends::CircuitTask& task, const backends::Job& job,
                  std::span<const std::vector<Word>> values) {
  const Parameters& set = task.keys->parameters();
  const std::span<const Word> secret = task.keys->secrets().of(set.key_choice);
  const CircuitNoise noise(task, job.product());
  std::vector<ClearRun> clear;
  for (const std::vector<Word>& inputs : values)
    clear.emplace_back(task.circuit, set.plaintext_modulus(), inputs);
  std::vector<bool> has_strayed(task.instances);

  // Marks the instances whose wrong wires, `rows`, noise explains: their lookups had to read
  // another value than in the clear. A round's sums are laid out as [lookup][instance], and its
  // wires as [function][lookup][instance].
  const auto find_strays = [&](size_t round, std::vector<size_t> rows) {
    const LweList sums = ciphertexts_in(backends::sums_array(round), job, secret.size() + 1);
    for (size_t& row : rows) row %= sums.count();
    const auto looked_up = values_looked_up(task, sums.select(rows));
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t instance = rows[i] % task.instances;
      if (looked_up[i] != clear[instance].sums[round][rows[i] / task.instances])
        has_strayed[instance] = true;
    }
  };

  size_t first_wire = task.circuit.input_blocks;
  for (size_t round = 0; round < task.circuit.rounds.size(); ++round) {
    const LweList wires = ciphertexts_in(backends::wires_array(round), job, secret.size() + 1);
    std::vector<Word> expected(wires.count());
    std::vector<Word> phases(wires.count());
    std::vector<size_t> wrong_rows;
    for (size_t row = 0; row < wires.count(); ++row) {
      const size_t instance = row % task.instances;
      expected[row] = clear[instance].wires[first_wire + row / task.instances] * set.delta();
      phases[row] = reference::phase(wires[row], secret);
      if (!has_strayed[instance] &&
          harness::distance(expected[row], phases[row]) > noise.wire_tolerance)
        wrong_rows.push_back(row);
    }
    if (!wrong_rows.empty() && noise.may_spoil(1)) find_strays(round, wrong_rows);

    std::string stage = fmt::format("round {} of {}", round + 1, task.circuit.rounds.size());
    std::set<std::uint32_t> wrong_lines;
    for (const size_t row : wrong_rows) {
      const std::uint32_t line = task.circuit.rounds[round].lines[row / task.instances];
      if (line != 0 && !has_strayed[row % task.instances]) wrong_lines.insert(line);
    }
    if (!wrong_lines.empty())
      stage += fmt::format(", at the gate on line {}", *wrong_lines.begin());

    harness::Comparison comparison(stage, {{"block"}, {"instance", task.instances}},
                                   noise.wire_tolerance);
    for (size_t row = 0; row < wires.count(); ++row) {
      if (!has_strayed[row % task.instances])
        comparison.add(row, {&expected[row], 1}, {&phases[row], 1});
    }
    comparison.conclude();
    first_wire += task.circuit.rounds[round].wires();
  }
}

}  // namespace

CircuitNoise::CircuitNoise(const backends::CircuitTask& task, noise::Product product) {
  const Parameters& set = task.keys->parameters();
  const Word half_delta = set.delta() / 2;
  const double wire = output_noise(*task.keys, set.key_choice, product).limit;
  wire_tolerance = tolerance_for(wire, lookups_of(task));
  if (wire_tolerance >= half_delta) throw Unsupported(kTooNoisyToCheck);
  // A normal error passes t with the chance erfc(t / sqrt(2 variance)). A lookup strays if its
  // error passes half of the distance between two values, and the noisiest sum has the set's
  // largest 2-norm.
  const double error = mean_square_at_rotation(*task.keys, std::pow(set.largest_norm(), 2) * wire);
  stray_lookups = static_cast<double>(lookups_of(task)) *
                  std::erfc(to_turns(half_delta) / std::sqrt(2 * error));
}

bool CircuitNoise::may_spoil(size_t instances) const {
  // Under given keys the instances are independent, so m of them are wrong with a chance of at most
  // stray_lookups^m / m!.
  const auto m = static_cast<double>(instances);
  return m * std::log(stray_lookups) - std::lgamma(m + 1) > std::log(noise::kFalseAlarmRate);
}

void find_first_wrong_round(const backends::CircuitTask& task, const backends::Job& job,
                            std::span<const std::vector<Word>> values,
                            harness::Inspection& inspection) {
  if (!job.arrays().memory_named(backends::wires_array(0)).empty())
    return check_rounds(task, job, values);
  backends::Task again = task;
  again.as<backends::CircuitTask>().round_by_round = true;
  if (const auto rounds = inspection.run_stage("rounds", again))
    check_rounds(task, *rounds, values);
}

}  // namespace fhegpu::checks
