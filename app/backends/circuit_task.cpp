// The stages of a circuit. The library runs a whole circuit in one call. Any other backend gets it
// round by round, as sums (combination.hpp) and table lookups.

#include "app/backends/circuit_task.hpp"

#include "app/backends/combination.hpp"
#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/model/host.hpp"
#include "fhegpu/circuit.hpp"

namespace fhegpu::backends {
namespace {

/// An executor of a circuit that runs nothing, but adds each of its actions to a job as stages. It
/// starts with the stages that draw the circuit's inputs, if it has random ones.
class CircuitStages final : public circuit::Executor {
 public:
  CircuitStages(const CircuitTask& task, const JobBuilder& job)
      : task_(task),
        job_(job),
        set_(task.keys->parameters()),
        wires_{task.random_inputs ? add_rand(job, task.keys, *task.random_inputs, "random blocks")
                                  : supplied(kInputArray, task.keys, task.inputs)} {}

  void add_whole_circuit() const {
    job_.add({[&](const LibraryCall& library) {
      const SharedKey rotating =
          library.backend.bootstrap_key_with_drift(task_.keys, library.variant);
      const SharedKey switching = library.backend.keyswitch_key(task_.keys);
      const Input operands = library.input(wires_[0]);
      const Output results = library.output(task_.outputs());
      const auto launch = [&](const auto& plan) {
        return library.launch(plan, switching, rotating, operands, results);
      };
      if (task_.netlist_file.empty()) {
        return launch(CircuitPlan(library.context, library_set(set_), task_.instances,
                                  task_.request, library.options()));
      }
      const Netlist netlist(task_.netlist_file);
      Builder builder(library_set(set_));
      builder.output(builder.apply(netlist, builder.inputs_of(netlist)));
      return launch(BuiltCircuitPlan(library.context, builder, task_.instances, library.options()));
    }});
  }

 private:
  [[nodiscard]] Operand sums_of(size_t round) const {
    return task_.blocks(sums_array(round), task_.circuit.rounds[round].inputs.size());
  }

  void combine(std::span<const circuit::Sum> sums, Target target) override {
    const Combination stage{
        sums,         task_.instances,
        set_.delta(), wires_,
        first_wires_, target == Target::kOutputs ? task_.outputs() : sums_of(wires_.size() - 1),
        target};
    // A LibraryCall and a PluginCall both have `arrays`, which is all that a sum needs.
    const auto on_device = [&](const auto& call) { return plan_combination(stage, call.arrays); };
    job_.add(
        {.on_library = on_device,
         .on_plugin = on_device,
         .on_reference = [&](JobArrays& arrays) { return plan_combination(stage, arrays).enqueue; },
         .takes_black_box = true,
         .is_auxiliary = true});
  }

  void look_up(size_t index) override {
    const circuit::Round& round = task_.circuit.rounds[index];
    const auto& [tables, indices] = task_.rounds[index];
    const std::string suffix = " of round " + std::to_string(index);
    const Operand sums = sums_of(index);
    first_wires_.push_back(first_wires_.back() + wires_.back().rows / task_.instances);
    wires_.push_back(task_.blocks(wires_array(index), round.wires()));
    Chain(job_, task_.keys, sums.rows, sums, suffix)
        .add_lookup(supplied("tables" + suffix, task_.keys, *tables, indices), round.functions,
                    /*with_keyswitch=*/true, wires_.back());
  }

  const CircuitTask& task_;
  const JobBuilder& job_;
  const Parameters& set_;
  std::vector<Operand> wires_;  ///< The input blocks, and then the outputs of each round so far.
  std::vector<size_t> first_wires_{0};  ///< The number of the first wire in each of those.
};

}  // namespace

Operand CircuitTask::blocks(std::string_view name, size_t per_instance) const {
  const Parameters& set = keys->parameters();
  return written(name, set, per_instance * instances, lwe_words(set, set.key_choice));
}

void CircuitTask::add_stages(const JobBuilder& job) const {
  CircuitStages stages(*this, job);
  if (job.fuses_stages && !round_by_round) return stages.add_whole_circuit();
  // Round by round, a job holds each bootstrap's input, its output and what lies between them.
  const size_t bytes = 3 * circuit.bootstraps() * instances *
                       lwe_words(keys->parameters(), KeyChoice::kLarge) * sizeof(Word);
  if (round_by_round && bytes > free_host_bytes().value_or(bytes))
    throw Unsupported("the host has too little memory for all of the circuit's wires");
  require_host_bytes(bytes, "the circuit's wires");
  stages.execute(circuit);
}

}  // namespace fhegpu::backends
