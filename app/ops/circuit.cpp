// `circuit`: an operation on encrypted radix integers, such as an addition or a comparison, or
// the netlist of `--circuit`. The batch counts independent instances.
//
// The phase of each output block is compared with the result of the same operation on plain
// integers or of the netlist's gates on plain bits, which does not depend on how the circuit is
// built. So the check catches a wrong circuit as well as a wrong kernel, and also a block that is
// left with a carry or too much noise. app/checks/circuits.hpp explains how a wrong output is told
// from bad luck with the noise.

#include <map>

#include <fmt/format.h>

#include "app/checks/circuits.hpp"
#include "app/checks/further_calls.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/harness/timing.hpp"
#include "app/model/host.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/rand.hpp"

namespace fhegpu::ops {
namespace {

using reference::CircuitKind;
using reference::kCircuitNames;

constexpr int kDefaultBits = 64;
constexpr Word kDefaultBound = 100;

CircuitKind kind_of(const harness::CaseId& id) {
  return static_cast<CircuitKind>(std::ranges::find(kCircuitNames, id.kind) -
                                  kCircuitNames.begin());
}

bool is_kind(const harness::CaseId& id, CircuitKind kind) {
  return id.kind == kCircuitNames[static_cast<size_t>(kind)];
}

/// Returns the case as the library's C interface describes a circuit.
fhegpu_circuit request_of(const harness::CaseId& id) {
  // The library's enumerators are in the reference's order.
  static_assert(FHEGPU_ADD + static_cast<int>(CircuitKind::kRandRange) == FHEGPU_RAND_RANGE);
  return {.struct_size = sizeof(fhegpu_circuit),
          .kind = static_cast<fhegpu_circuit_kind>(FHEGPU_ADD + static_cast<int>(kind_of(id))),
          .bits = static_cast<std::uint32_t>(id.bits.value_or(kDefaultBits)),
          .bound = id.bound.value_or(0)};
}

/// Returns the operation on plain integers that gives the case's expected outputs.
reference::IntegerOperation operation_of(const harness::CaseId& id, const Parameters& set) {
  const fhegpu_circuit request = request_of(id);
  const size_t block_bits = std::countr_zero(set.message_modulus);
  const size_t blocks = (request.bits + block_bits - 1) / block_bits;
  return {.kind = kind_of(id),
          .blocks = blocks,
          .message_modulus = set.message_modulus,
          .bound = request.bound,
          .spare_bits = static_cast<int>(blocks * block_bits - request.bits)};
}

/// Builds the circuit that a case names. Throws Unsupported if the set cannot run it.
circuit::Circuit circuit_of(const harness::CaseId& id, const Parameters& set,
                            BackendTraits backend) {
  return id.netlist.empty()
             ? backends::build_circuit(set, request_of(id), backend)
             : backends::build_circuit(set, backends::read_netlist(id.netlist), backend);
}

/// Returns each round's lookup tables as GLWEs, with the table index of each lookup of each
/// instance.
std::vector<backends::CircuitTask::RoundTables> tables_of(const circuit::Circuit& circuit,
                                                          const Parameters& set, size_t instances) {
  std::map<std::vector<std::vector<Word>>, std::shared_ptr<GlweList>> made;
  std::vector<backends::CircuitTask::RoundTables> rounds;
  for (const circuit::Round& round : circuit.rounds) {
    std::shared_ptr<GlweList>& tables = made[round.tables];
    if (!tables) {
      tables = std::make_shared<GlweList>(round.tables.size(), set.glwe_words());
      for (size_t i = 0; i < tables->count(); ++i) {
        std::ranges::copy(reference::lookup_table(set, [&](Word m) { return round.tables[i][m]; }),
                          (*tables)[i].begin());
      }
      // The one table of a boolean set's gates is not shifted by half a plaintext, as the others
      // are.
      if (set.torus_bits < kWordBits)
        std::ranges::fill((*tables)[0].last(set.polynomial_size), set.delta());
    }
    rounds.push_back({tables, {round.tables_of_items(instances)}});
  }
  return rounds;
}

/// Returns a circuit's instances as the items of checks::check_reproducibility().
checks::Items items_of(const backends::CircuitTask& task) {
  const Parameters& set = task.keys->parameters();
  const auto excerpt = [&](const std::vector<size_t>& wanted) {
    const size_t blocks = task.circuit.input_blocks;
    std::vector<size_t> rows(wanted.size() * blocks);
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = wanted[i / blocks] * blocks + i % blocks;
    backends::CircuitTask part = task;
    part.instances = wanted.size();
    part.inputs = task.inputs.select(rows);
    for (size_t round = 0; round < part.rounds.size(); ++round) {
      part.rounds[round].indices = {task.circuit.rounds[round].tables_of_items(part.instances)};
    }
    return checks::Excerpt{std::move(part), wanted};
  };
  const auto output = [](const backends::Task& any, const backends::Job& job, size_t instance) {
    return checks::output_row(job, any.as<backends::CircuitTask>().instances, instance);
  };
  return {set, task.instances, excerpt, output, std::max<size_t>(1, task.circuit.bootstraps())};
}

class CircuitCase final : public harness::CaseOf<backends::CircuitTask> {
 public:
  CircuitCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : set_(keys->parameters()), has_random_inputs_(is_kind(id, CircuitKind::kRandRange)) {
    backends::CircuitTask& task = specific_task();
    task.keys = keys;
    task.instances = id.batch;
    if (id.netlist.empty()) {
      operation_ = operation_of(id, set_);
      task.request = request_of(id);
      task.circuit = backends::build_circuit(set_, task.request, keys->backend());
    } else {
      netlist_ = backends::read_netlist(id.netlist);
      task.netlist_file = id.netlist;
      task.circuit = backends::build_circuit(set_, netlist_, keys->backend());
    }
    // The task has the inputs, and a backend on the host has them again, with the outputs.
    require_host_bytes((2 * task.circuit.input_blocks + task.circuit.outputs.size()) * id.batch *
                           backends::lwe_words(set_, set_.key_choice) * sizeof(Word),
                       "the circuit's inputs and outputs");
    task.rounds = tables_of(task.circuit, set_, id.batch);

    checks::Inputs inputs(seed, id);
    draw_values(seed, inputs);
    const size_t blocks = task.circuit.input_blocks;
    task.inputs = inputs.uniform_ciphertexts(set_, set_.key_choice, id.batch * blocks);
    for (size_t row = 0; row < task.inputs.count(); ++row) {
      inputs.encrypt(*keys, set_.key_choice, values_[row / blocks][row % blocks] * set_.delta(),
                     task.inputs[row]);
    }
  }

  /// Replaces the first input blocks of each instance by that instance's outputs in `job`, which
  /// has passed its check. This catches an output that decrypts correctly but is unfit as an input.
  void start_from_outputs_of(const backends::Job& job) {
    backends::CircuitTask& task = specific_task();
    const size_t outputs = task.circuit.outputs.size();
    const size_t width = task.inputs.width();
    for (size_t instance = 0; instance < task.instances; ++instance) {
      names_[instance] = "outputs of the call before";
      for (size_t block = 0; block < std::min(outputs, task.circuit.input_blocks); ++block) {
        const auto lwe = task.inputs[instance * task.circuit.input_blocks + block];
        std::ranges::copy(job.read((instance * outputs + block) * width, width), lwe.begin());
        values_[instance][block] = reference::decode(set_, reference::phase(lwe, secret()));
      }
    }
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const override {
    const backends::CircuitTask& task = specific_task();
    const harness::CircuitSize size{
        task.circuit.bootstraps() + (task.random_inputs ? task.circuit.input_blocks : 0),
        task.circuit.rounds.size() + (task.random_inputs ? 1 : 0)};
    return {.unit = "operations",
            .items = static_cast<double>(task.instances),
            .demands =
                harness::bootstrap_demands(set_, size.bootstraps * task.instances, job.product()),
            .circuit = size};
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(specific_task().random_inputs ? checks::as_one_item(task(), set_)
                                                                : items_of(specific_task()),
                                  task(), job, inspection);
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const backends::CircuitTask& task = specific_task();
    if (operation_ && !has_random_inputs_ && task.instances < checks::kBatchWithEveryEdge)
      inspection.note(
          fmt::format("only a batch of {} has every edge case", checks::kBatchWithEveryEdge));
    if (has_random_inputs_ && !task.random_inputs)
      inspection.note("the backend has no rand, so it was given the random blocks");

    const checks::CircuitNoise noise(task, job.product());
    // An output within this of its block has no carry, and no more noise than an input may have.
    const Word tolerance = noise.wire_tolerance;
    const size_t blocks = task.circuit.outputs.size();
    const std::vector<Word> phases = checks::read_phases(job, secret());
    harness::Comparison comparison("output", {{"instance"}, {"block", blocks}}, tolerance);
    std::vector<size_t> wrong;
    for (size_t instance = 0; instance < task.instances; ++instance) {
      std::vector<Word> expected =
          operation_ ? operation_->apply(values_[instance])
                     : checks::outputs_of(netlist_, values_[instance], checks::false_value(set_));
      for (Word& block : expected) block *= set_.delta();
      const auto found = std::span(phases).subspan(instance * blocks, blocks);
      comparison.add(instance * blocks, expected, found);
      const auto is_near = [&](Word a, Word b) { return harness::distance(a, b) <= tolerance; };
      if (!std::ranges::equal(expected, found, is_near)) wrong.push_back(instance);
      // A block of 0 does not count as checked, since a kernel that writes zeros would pass for it.
      // A netlist's outputs may be 0 for nearly all inputs, so they count if they carry noise.
      const std::span<const Word> counted = operation_ ? std::span<const Word>(expected) : found;
      const auto others = std::ssize(counted) - std::ranges::count(counted, 0);
      inspection.add_checked_bits(-std::log2(2 * to_turns(tolerance)) *
                                  static_cast<double>(others));
    }
    if (wrong.empty()) return;
    inspection.note(fmt::format("the first wrong instance has {}", names_[wrong.front()]));
    if (noise.may_spoil(wrong.size())) {
      // Only the sums that the lookups really had can tell a fault from chance.
      checks::find_first_wrong_round(task, job, values_, inspection);
      throw Unsupported("an output is wrong, but the set is too noisy to rule out chance");
    }
    comparison.conclude();
  }

  void find_first_wrong_stage(const backends::Job& job, harness::Inspection& inspection) override {
    checks::find_first_wrong_round(specific_task(), job, values_, inspection);
  }

 private:
  [[nodiscard]] std::span<const Word> secret() const {
    return specific_task().keys->secrets().of(set_.key_choice);
  }

  /// Draws each instance's input blocks in the clear. The inputs of rand-range are the random
  /// blocks that the `rand` operation gives for a seed.
  void draw_values(Seed seed, checks::Inputs& inputs) {
    backends::CircuitTask& task = specific_task();
    if (!has_random_inputs_) {
      for (size_t instance = 0; instance < task.instances; ++instance) {
        checks::CircuitOperands operands =
            operation_
                ? checks::CircuitOperands(*operation_, instance, seed, inputs)
                : checks::CircuitOperands(netlist_, checks::false_value(set_), instance, inputs);
        names_.push_back(operands.name);
        values_.push_back(std::move(operands.blocks));
      }
      return;
    }
    const auto blocks = static_cast<std::ptrdiff_t>(task.circuit.input_blocks);
    const auto integers =
        RandomIntegers::full(set_, inputs.word<Torus128>(), task.instances, blocks);
    if (task.keys->backend().has_rand) task.random_inputs = integers;
    const std::vector<Word> all = reference::clear_rand(*task.keys, integers);
    for (auto first = all.begin(); first != all.end(); first += blocks)
      values_.emplace_back(first, first + blocks);
    names_.assign(task.instances, "random values");
  }

  const Parameters& set_;
  bool has_random_inputs_;
  // The expected outputs come from the operation if there is one, and otherwise from the netlist.
  std::optional<reference::IntegerOperation> operation_;
  circuit::Netlist netlist_;
  // For each instance, its input blocks and what is special about them.
  std::vector<std::vector<Word>> values_;
  std::vector<std::string_view> names_;
};

std::vector<harness::FurtherCall> further_calls(const harness::CaseId& id, const SharedKeys& keys,
                                                Seed seed, bool on_gpu) {
  std::vector<harness::FurtherCall> calls =
      checks::redrawn_cases<make_case<CircuitCase>>(id, keys, seed, on_gpu);
  if (is_kind(id, CircuitKind::kRandRange)) return calls;
  const auto from_outputs = [=](const backends::Task& /*previous*/, const backends::Job& job) {
    auto next = std::make_unique<CircuitCase>(id, keys, seed + 1);
    next->start_from_outputs_of(job);
    return next;
  };
  calls.insert(calls.begin(), {"outputs as inputs", from_outputs});
  return calls;
}

/// Returns the bytes of bootstrap key that one instance reads, or nothing if the set cannot run it.
std::optional<size_t> cost_of(const harness::CaseId& circuit, const Parameters& set,
                              BackendTraits backend) {
  try {
    return std::max<size_t>(1, circuit_of(circuit, set, backend).bootstraps()) *
           set.bootstrap_key_bytes();
  } catch (const Unsupported&) {
    return {};
  }
}

/// Returns the circuits of a `verify` that names none. Each kind gets the largest of these widths
/// at which a batch with every edge case is quick, and is left out if there is none. A costly set
/// still gets the narrowest addition, since all kinds are made of the same sums and lookups.
std::vector<harness::CaseId> surveyed_circuits(const harness::Selection& selection,
                                               const Parameters& set) {
  constexpr std::array kWidths{64, 15, 7, 3};
  // This is the work of about 4500 bootstraps of `2_2` on a GPU, and 800 of `toy` on the host.
  const size_t budget = selection.on_gpu ? size_t{256} << 30 : size_t{64} << 20;
  std::vector<harness::CaseId> ids;
  for (harness::CaseId id : circuits_asked_for(selection)) {
    for (const int bits : kWidths) {
      id.bits = bits;
      const std::optional<size_t> cost = cost_of(id, set, selection.backend);
      const bool is_last_resort = bits == kWidths.back() && kind_of(id) == CircuitKind::kAdd;
      if (!cost || (*cost * (checks::kBatchWithEveryEdge + 1) > budget && !is_last_resort))
        continue;
      ids.push_back(id);
      break;
    }
  }
  return ids;
}

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  // A default case on the host gets about as much work as 200 bootstraps of `2_2`, or one instance.
  constexpr size_t kHostBudget = size_t{12} << 30;
  constexpr size_t kGpuBootstraps = 220'000;
  std::vector<harness::CaseId> all;
  for (const harness::CaseId& wanted : selection.scope == harness::Scope::kDefault
                                           ? surveyed_circuits(selection, *set)
                                           : circuits_asked_for(selection)) {
    const std::optional<size_t> cost = cost_of(wanted, *set, selection.backend);
    if (!cost) continue;
    const size_t on_host =
        std::clamp<size_t>(kHostBudget / *cost, 1, checks::kBatchWithEveryEdge + 1);
    // A netlist may have any size, so on a GPU it gets no more bootstraps than 128 products have.
    const size_t most_on_gpu =
        wanted.netlist.empty()
            ? SIZE_MAX
            : std::max<size_t>(1, kGpuBootstraps * set->bootstrap_key_bytes() / *cost);
    std::ranges::copy(
        batch_cases(wanted, selection, *set,
                    {.verify_on_gpu = {std::min(checks::kBatchWithEveryEdge + 4, most_on_gpu)},
                     .bench_on_gpu = {1, std::min<size_t>(128, most_on_gpu)},
                     .verify_on_host = {on_host},
                     .bench_on_host = {1},
                     .survey_on_host = {1}}),
        std::back_inserter(all));
    if (!is_kind(wanted, CircuitKind::kAdd) || !selection.bits.empty()) continue;
    // An addition of one block takes only one bootstrap.
    harness::CaseId one_block = all.back();
    one_block.bits = std::countr_zero(set->message_modulus);
    add_large_case(all, one_block, selection, set->bootstrap_key_bytes());
  }
  return all;
}

}  // namespace

std::vector<harness::CaseId> circuits_asked_for(const harness::Selection& selection) {
  std::vector<harness::CaseId> ids;
  ids.reserve(selection.netlists.size());
  for (const std::string& file : selection.netlists)
    ids.push_back({.op = std::string(kCircuit.name), .netlist = file});
  const bool names_integers =
      !selection.kinds.empty() || !selection.bits.empty() || !selection.bounds.empty();
  if (!ids.empty() && !names_integers && selection.scope != harness::Scope::kAll) return ids;
  for (const std::string& kind : chosen_kinds(selection, kCircuitNames, kCircuitNames)) {
    for (const int bits : chosen_or(selection.bits, {kDefaultBits})) {
      harness::CaseId id{.op = std::string(kCircuit.name), .kind = kind, .bits = bits};
      if (kind_of(id) != CircuitKind::kRandRange) {
        ids.push_back(id);
        continue;
      }
      for (const Word bound : chosen_or(selection.bounds, {kDefaultBound}))
        ids.emplace_back(id).bound = bound;
    }
  }
  return ids;
}

std::string why_no_circuit(const harness::CaseId& circuit, const Parameters& set) {
  try {
    circuit_of(circuit, set, {});
    return {};
  } catch (const Unsupported& error) {
    return error.what();
  }
}

constexpr harness::Operation kCircuit{.name = "circuit",
                                      .uses = harness::Uses::kBootstrap,
                                      .kinds = kCircuitNames,
                                      .cases = cases,
                                      .make = make_case<CircuitCase>,
                                      .further_calls = further_calls,
                                      .measured_by_default = false};

}  // namespace fhegpu::ops
