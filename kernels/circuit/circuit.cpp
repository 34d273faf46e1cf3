// Runs circuits in the library: the sums of wires on the host, the plan of all rounds on any
// context, and the C interface's functions.

#include "kernels/circuit/circuit.hpp"

#include <algorithm>

#include "kernels/bootstrap/lookup.hpp"
#include "kernels/circuit/combination.hpp"
#include "kernels/core/lookup_table.hpp"

namespace fhegpu::kernels::circuit {
namespace {

/// Forms every sum for every instance. `inputs` has the input blocks, and `wires` all the wires
/// after them.
void combine(Threads threads, const Combination& combination, LweInputs inputs, LweInputs wires,
             LweOutputs outputs) {
  const std::vector<Sum>& sums = combination.sums;
  const CombinationShape& shape = combination.shape;
  threads.for_each(sums.size() * shape.instances, [&](size_t index) {
    const size_t instance = index % shape.instances;
    const size_t sum = index / shape.instances;
    std::vector<u64> total(shape.lwe_words);
    total.back() = sums[sum].constant * combination.delta;
    for (const auto& [wire, coefficient] : sums[sum].terms) {
      const InputWords lwe = shape.wire_of(inputs, wires, wire, instance);
      for (size_t i = 0; i < total.size(); ++i) total[i] += coefficient * lwe[i];
    }
    const OutputWords output = outputs[shape.item_of(sum, sums.size(), instance)];
    for (size_t i = 0; i < total.size(); ++i) output.store(i, total[i]);
  });
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] PlannedCombination plan(const Combination& sums) const override {
    return {
        kHostVariant, 0,
        [sums, threads = threads_](LweInputs inputs, LweInputs wires, LweOutputs outputs, Scratch,
                                   void*) { combine(threads, sums, inputs, wires, outputs); }};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

Limits limits_of(const fhegpu_parameter_set* set) {
  const ParameterSet checked = checked_set(set);
  require_64_bit_torus(checked, "circuits");
  const i64 plaintexts = i64{1} << (checked.plaintext_bits - 1);
  // The level is capped at 2p. A larger one would allow no other sums, since their values would not
  // fit a plaintext.
  const auto level = static_cast<i64>(std::min<u64>(checked.max_noise_level, 2 * plaintexts));
  return {.message_modulus = i64{1} << checked.message_bits,
          .plaintext_modulus = plaintexts,
          .noise_level = level,
          .many_lut = true};
}

}  // namespace fhegpu::kernels::circuit

using namespace fhegpu::kernels;

namespace {

/// The size that fhegpu_circuit had when it was first released, which is the least that a caller
/// may give as its `struct_size`.
constexpr size_t kFirstCircuitBytes = 24;

/// One round of a circuit, for all instances: it forms the round's sums and looks them up.
struct PlannedRound {
  circuit::PlannedCombination sums;
  bootstrap::Lookup lookup;
  std::shared_ptr<u64> tables;         ///< The round's tables as GLWEs, in the context's memory.
  std::shared_ptr<u32> table_indices;  ///< The table of each bootstrap, as [lookup][instance].
  size_t first_wire;  ///< The first wire that the round writes, not counting the input blocks.
};

/// The planned rounds of a circuit, and the sums of its outputs. They own the tables and the sums'
/// terms in the context's memory. A CUDA graph that captures a run may outlive the plan, and so
/// shares this object with it.
struct Steps {
  std::vector<PlannedRound> rounds;
  circuit::PlannedCombination outputs{};
};

/// The plan behind the handle that fhegpu_plan_circuit() returns. Its `count` is the number of
/// instances. The scratch holds the wires of all rounds, the sums of one round, and then the
/// scratch of that round's lookups.
class CircuitCall final : public KeyedPlan {
 public:
  CircuitCall(const fhegpu_context* owner, const fhegpu_parameter_set* given_set, size_t instances,
              const fhegpu_circuit& request, const fhegpu_plan_options* options)
      : KeyedPlan(owner, given_set, instances, options, kWholeSet),
        circuit_(circuit::build(request, circuit::limits_of(given_set))) {
    size_t widest = std::max(circuit_.input_blocks, circuit_.outputs.size());
    for (const circuit::Round& round : circuit_.rounds) widest = std::max(widest, round.wires());
    require_range("count", count, 0, kMostItems / widest, "a round has at most 2^30 ciphertexts");
    for (const circuit::Round& round : circuit_.rounds) add_round(round, given_set);
    steps_->outputs = plan_sums(circuit_.outputs, Target::kOutputs);
  }

  // Every circuit has a round, since its outputs may not read its inputs.
  [[nodiscard]] const KernelChoice& choice() const override {
    return steps_->rounds.back().lookup.choice();
  }
  [[nodiscard]] size_t scratch_bytes() const override {
    return Scratch::measure([&](Scratch& scratch) { return take_arrays(scratch); }) +
           lookup_scratch_bytes_;
  }
  [[nodiscard]] fhegpu_circuit_size size() const {
    return {circuit_.input_blocks, circuit_.outputs.size(), circuit_.bootstraps(),
            circuit_.rounds.size()};
  }

  void run(const fhegpu_key* switching, const fhegpu_key* rotating, fhegpu_input inputs,
           fhegpu_output outputs, fhegpu_workspace workspace) const {
    const auto keys = steps_->rounds.front().lookup.checked_keys(*this, switching, rotating);
    ArrayChecks arrays = array_checks();
    // The outputs may overwrite the inputs, because their sums come last and read only the results
    // of lookups.
    arrays.allow_outputs_over_inputs();
    arrays.set_count(count * circuit_.input_blocks);
    const LweInputs blocks = arrays.inputs(inputs, outer_words());
    arrays.set_count(count * circuit_.outputs.size());
    const LweOutputs results = arrays.outputs(outputs, outer_words());
    Scratch scratch = arrays.scratch(workspace, scratch_bytes());

    context->keep_for_graph(steps_, workspace.stream);
    const auto [wires, sums] = take_arrays(scratch);
    for (const PlannedRound& round : steps_->rounds) {
      round.sums.run(blocks, wires.as_inputs(), sums, scratch, workspace.stream);
      const GlweInputs tables{round.tables.get(), set.bootstrap.glwe_words(),
                              round.table_indices.get()};
      round.lookup.run(keys, sums.as_inputs(), tables, wires.from(round.first_wire * count),
                       scratch, workspace.stream);
    }
    steps_->outputs.run(blocks, wires.as_inputs(), results, scratch, workspace.stream);
  }

 private:
  using Target = circuit::Executor::Target;

  /// Returns room for the wires of all rounds, and for the sums of one.
  std::pair<LweOutputs, LweOutputs> take_arrays(Scratch& scratch) const {
    const LweOutputs wires = take_lwes(scratch, wires_ * count, outer_words(), set.word_width());
    return {wires, take_lwes(scratch, most_sums_ * count, outer_words(), set.word_width())};
  }

  [[nodiscard]] circuit::PlannedCombination plan_sums(const std::vector<circuit::Sum>& sums,
                                                      Target target) const {
    return circuit::Implementation::on(*context)->plan(
        {sums,
         {target, count, circuit_.input_blocks, outer_words()},
         u64{1} << (64 - set.plaintext_bits)});
  }

  /// Plans a round's sums and lookups, and uploads its tables.
  void add_round(const circuit::Round& round, const fhegpu_parameter_set* given_set) {
    const std::string purpose = "a circuit's tables";
    steps_->rounds.push_back(
        {.sums = plan_sums(round.inputs, Target::kLookups),
         .lookup = {*this,
                    given_set,
                    {round.inputs.size() * count, round.functions, /*with_keyswitch=*/true}},
         .tables = upload_to(context, glwes_of(round), purpose),
         .table_indices = upload_to(context, round.tables_of_items(count), purpose),
         .first_wire = wires_});
    wires_ += round.wires();
    most_sums_ = std::max(most_sums_, round.inputs.size());
    lookup_scratch_bytes_ =
        std::max(lookup_scratch_bytes_, steps_->rounds.back().lookup.scratch_bytes());
  }

  /// Returns the round's tables as the GLWEs that its bootstraps rotate, one after another.
  [[nodiscard]] std::vector<u64> glwes_of(const circuit::Round& round) const {
    const BootstrapShape& shape = set.bootstrap;
    std::vector<u64> words(round.tables.size() * shape.glwe_words());
    for (size_t table = 0; table < round.tables.size(); ++table) {
      write_lookup_table(shape, set.plaintext_bits, round.tables[table].data(),
                         {&words[table * shape.glwe_words()]});
    }
    return words;
  }

  circuit::Circuit circuit_;
  std::shared_ptr<Steps> steps_ = std::make_shared<Steps>();
  size_t wires_ = 0;      ///< The wires that all rounds write, for one instance.
  size_t most_sums_ = 0;  ///< The most sums in one round, for one instance.
  size_t lookup_scratch_bytes_ = 0;
};

}  // namespace

fhegpu_status fhegpu_plan_circuit(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                  size_t count, const fhegpu_circuit* circuit,
                                  const fhegpu_plan_options* options, fhegpu_plan** plan) {
  return create(plan, "plan", [&] {
    require_not_null(circuit, "circuit");
    return new CircuitCall(context, set, count, read_sized(circuit, "circuit", kFirstCircuitBytes),
                           options);
  });
}

fhegpu_circuit_size fhegpu_plan_circuit_size(const fhegpu_plan* plan) {
  const auto* const own = dynamic_cast<const CircuitCall*>(plan);
  return own == nullptr ? fhegpu_circuit_size{} : own->size();
}

fhegpu_status fhegpu_run_circuit(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                                 const fhegpu_key* bootstrap_key, fhegpu_input inputs,
                                 fhegpu_output outputs, fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<CircuitCall>("fhegpu_plan_circuit", plan)
        .run(keyswitch_key, bootstrap_key, inputs, outputs, workspace);
  });
}
