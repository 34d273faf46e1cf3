// Runs circuits in the library, on any context, in a scratch that does not grow with the batch.
//
// Two things bound that scratch. A wire takes a "slot", which has room for one ciphertext of each
// instance, only from the round that writes it to the last one that reads it. And a batch whose
// slots would pass a limit runs in "chunks" of fewer instances, one after another.

#include "kernels/circuit/circuit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "fhegpu/circuit.h"
#include "kernels/bootstrap/lookup.hpp"
#include "kernels/circuit/circuit_plan.hpp"
#include "kernels/circuit/combination.hpp"
#include "kernels/circuit/kinds.hpp"
#include "kernels/core/lookup_table.hpp"

namespace fhegpu::kernels::circuit {
namespace {

using Target = Executor::Target;

/// The default limits on the slots and sums of one chunk. On a GPU each round of a chunk should
/// still be many waves of bootstraps, so that its last, partly filled wave costs little. This is
/// room for 80 products of 64 bits with 2_2, whose narrowest rounds then have over 500 bootstraps.
constexpr size_t kWireBytesOnGpu = size_t{2560} << 20;
constexpr size_t kWireBytesOnHost = size_t{256} << 20;

/// A circuit as flat lists, in which every wire that a round writes has a slot.
struct Layout {
  /// The size of a round. Its parts of the lists follow those of the rounds before it.
  struct RoundSize {
    size_t lookups;
    u32 functions;

    auto operator<=>(const RoundSize&) const = default;
  };

  explicit Layout(Circuit circuit) : size{circuit.input_blocks, circuit.outputs.size(), 0, 0} {
    for (Round& round : circuit.rounds) add(round);
    size.bootstraps = sums.size();
    size.rounds = rounds.size();
    std::ranges::move(circuit.outputs, std::back_inserter(sums));
    assign_slots();
    for (u32 block = 0; block < size.output_blocks; ++block) sums.push_back({{{block, 1}}});
  }

  fhegpu_circuit_size size;
  std::vector<RoundSize> rounds;
  /// The inputs of all lookups, then the outputs, and then for each output a sum that copies that
  /// block of its input array. A term names an input block, or input_blocks plus a slot.
  std::vector<Sum> sums;
  std::map<std::vector<u64>, u32> index_of_table;  ///< The distinct tables of all rounds.
  std::vector<u32> table_of_lookup;
  std::vector<u32> slot_of_wire;  ///< For the wires that the rounds write.
  size_t slots = 0;

 private:
  void add(Round& round) {
    rounds.push_back({round.inputs.size(), round.functions});
    slot_of_wire.resize(slot_of_wire.size() + round.wires());
    std::ranges::move(round.inputs, std::back_inserter(sums));
    std::vector<u32> indices;
    for (const std::vector<u64>& table : round.tables) {
      const auto next = static_cast<u32>(index_of_table.size());
      indices.push_back(index_of_table.try_emplace(table, next).first->second);
    }
    for (const u32 table : round.table_indices) table_of_lookup.push_back(indices[table]);
    round = {};
  }

  /// Gives each wire a slot, and rewrites the sums to read slots. A round forms all its sums before
  /// it writes a wire, so it may write to the slots that it is the last to read.
  void assign_slots() {
    const auto inputs = static_cast<u32>(size.input_blocks);
    std::vector<u32> readers_left(slot_of_wire.size());
    for (const Sum& sum : sums) {
      for (const Term& term : sum.terms) {
        if (term.wire >= inputs) ++readers_left[term.wire - inputs];
      }
    }
    std::vector<u32> free_slots;
    const auto read = [&](Sum& sum) {
      for (Term& term : sum.terms) {
        if (term.wire < inputs) continue;
        const u32 wire = term.wire - inputs;
        if (--readers_left[wire] == 0) free_slots.push_back(slot_of_wire[wire]);
        term.wire = inputs + slot_of_wire[wire];
      }
    };
    size_t next_sum = 0;
    size_t first_wire = 0;
    for (const auto [lookups, functions] : rounds) {
      for (size_t i = 0; i < lookups; ++i) read(sums[next_sum++]);
      const size_t end_wire = first_wire + lookups * functions;
      for (size_t wire = first_wire; wire < end_wire; ++wire) {
        if (free_slots.empty()) free_slots.push_back(static_cast<u32>(slots++));
        slot_of_wire[wire] = free_slots.back();
        free_slots.pop_back();
      }
      // A many-LUT also writes a second wire for the lookups that have only one function.
      for (; first_wire < end_wire; ++first_wire) {
        if (readers_left[first_wire] == 0) free_slots.push_back(slot_of_wire[first_wire]);
      }
    }
    while (next_sum < sums.size()) read(sums[next_sum++]);
  }
};

/// What a plan keeps in its context's memory. A CUDA graph that captures a run may outlive the
/// plan, and so shares this object with it.
struct Constants {
  PlannedCombination sums;
  std::shared_ptr<u64> tables;  ///< The distinct tables, as GLWEs.
  std::shared_ptr<u32> table_of_lookup;
  std::shared_ptr<u32> slot_of_wire;
};

/// The addresses from `start` to `end` - 1.
struct Extent {
  Extent(const void* data, size_t offset, size_t bytes)
      : start(reinterpret_cast<std::uintptr_t>(data) + offset), end(start + bytes) {}

  [[nodiscard]] bool overlaps(const Extent& other) const {
    return start < other.end && other.start < end;
  }

  std::uintptr_t start;
  std::uintptr_t end;
};

/// The plan behind the handle of any circuit. Its `count` is the number of instances.
class CircuitCall final : public KeyedPlan {
 public:
  CircuitCall(Layout layout, const fhegpu_context* owner, const fhegpu_parameter_set* given_set,
              size_t instances, size_t wire_bytes, const fhegpu_plan_options* given_options)
      : KeyedPlan(owner, given_set, instances, given_options, kWholeSet),
        size_(layout.size),
        rounds_(std::move(layout.rounds)),
        slots_(layout.slots),
        most_sums_(size_.output_blocks),
        indices_(Implementation::on(*context)->plan_indices()),
        choice_(indices_.choice),
        builtin_log2_p_fail_(fhegpu_builtin_log2_failure_probability(given_set)) {
    require_range("count", count, 0, kMostItems / std::max(size_.input_blocks, size_.output_blocks),
                  "an array has at most 2^30 ciphertexts");
    for (const Layout::RoundSize& round : rounds_) most_sums_ = std::max(most_sums_, round.lookups);
    choose_chunk(wire_bytes);
    plan_lookups(given_set);
    const std::string purpose = "a circuit's tables";
    constants_ = std::make_shared<Constants>(
        Constants{Implementation::on(*context)->plan(
                      {std::move(layout.sums), u64{1} << (64 - set.plaintext_bits)}),
                  upload_to(context, glwes_of(layout.index_of_table, given_set), purpose),
                  upload_to(context, layout.table_of_lookup, purpose),
                  upload_to(context, layout.slot_of_wire, purpose)});
  }

  [[nodiscard]] const KernelChoice& choice() const override { return choice_; }
  [[nodiscard]] size_t scratch_bytes() const override {
    return Scratch::measure([&](Scratch& scratch) { return take_arrays(scratch); }) +
           lookup_scratch_bytes_;
  }
  [[nodiscard]] fhegpu_circuit_size size() const { return size_; }

  /// The chance that any bootstrap fails is at most the sum of their chances.
  [[nodiscard]] double log2_failure_probability(double of_one) const {
    return std::min(0.0, std::log2(static_cast<double>(size_.bootstraps)) +
                             (of_one < 0 ? of_one : builtin_log2_p_fail_));
  }

  void run(const fhegpu_key* switching, const fhegpu_key* rotating, fhegpu_input inputs,
           fhegpu_output outputs, fhegpu_workspace workspace) const {
    const auto keys = lookups_.empty()
                          ? bootstrap::Lookup::Keys{}
                          : lookups_.begin()->second.checked_keys(*this, switching, rotating);
    ArrayChecks checks = array_checks();
    checks.allow_outputs_over_inputs();
    checks.set_count(count * size_.input_blocks);
    const LweInputs blocks = checks.inputs(inputs, outer_words());
    checks.set_count(count * size_.output_blocks);
    const LweOutputs results = checks.outputs(outputs, outer_words());
    const size_t held = outputs_to_hold(inputs, outputs, workspace);
    Scratch scratch = checks.scratch(workspace, scratch_bytes() + scratch_for_lwes(held));

    void* const stream = workspace.stream;
    context->keep_for_graph(constants_, stream);
    const LweOutputs all_outputs = take_lwes(scratch, held, outer_words(), set.word_width());
    const Arrays arrays = take_arrays(scratch);
    for (const size_t first : order_of_chunks(inputs, outputs)) {
      const size_t instances = instances_from(first);
      const LweInputs own_blocks = blocks.from(first * size_.input_blocks);
      run_rounds(keys, own_blocks, instances, arrays, scratch, stream);
      // The outputs are formed in the scratch, since they may both read and overwrite the inputs.
      const LweOutputs formed =
          held > 0 ? all_outputs.from(first * size_.output_blocks) : arrays.sums;
      constants_->sums.run({Target::kOutputs, size_.bootstraps, size_.output_blocks, instances,
                            size_.input_blocks, outer_words()},
                           own_blocks, arrays.slots.as_inputs(), formed, scratch, stream);
      if (held == 0)
        copy_outputs(formed, results.from(first * size_.output_blocks), instances, stream);
    }
    if (held > 0) copy_outputs(all_outputs, results, count, stream);
  }

 private:
  /// The arrays of one chunk.
  struct Arrays {
    LweOutputs slots;
    LweOutputs sums;  ///< The inputs of one round's lookups, or the outputs.
    u32* table_indices;
    u32* output_rows;
  };

  Arrays take_arrays(Scratch& scratch) const {
    return {take_lwes(scratch, slots_ * chunk_, outer_words(), set.word_width()),
            take_lwes(scratch, most_sums_ * chunk_, outer_words(), set.word_width()),
            scratch.take<u32>(most_sums_ * chunk_), scratch.take<u32>(slots_ * chunk_)};
  }

  [[nodiscard]] size_t lwe_bytes() const { return outer_words() * bytes_of(set.word_width()); }
  [[nodiscard]] size_t scratch_for_lwes(size_t lwes) const {
    return Scratch::bytes_for<u8>(lwes * lwe_bytes());
  }
  [[nodiscard]] size_t instances_from(size_t first) const {
    return std::min(chunk_, count - first);
  }

  /// Splits the batch into the fewest chunks of nearly equal size that fit `wire_bytes`.
  void choose_chunk(size_t wire_bytes) {
    if (wire_bytes == 0) {
      wire_bytes =
          context->gpu() ? kWireBytesOnGpu / std::max(options().streams, 1U) : kWireBytesOnHost;
      // The rounds' lookups get the other half of a limited scratch.
      if (const size_t limit = options().scratch_limit; limit != 0)
        wire_bytes = std::min(wire_bytes, limit / 2);
    }
    const size_t lwes = std::min(wire_bytes / lwe_bytes(), kMostItems);
    const size_t most = std::max<size_t>(1, lwes / (slots_ + most_sums_));
    chunk_ = count == 0 ? 0 : ceil_div(count, ceil_div(count, most));
  }

  /// Plans each size of batch once, since a deep circuit has far more rounds than sizes.
  void plan_lookups(const fhegpu_parameter_set* given_set) {
    const size_t last_chunk = count == 0 ? 0 : (count - 1) % chunk_ + 1;
    bool is_reproducible = true;
    for (const size_t instances : {last_chunk, chunk_}) {
      for (const auto [lookups, functions] : rounds_) {
        const bootstrap::Lookup::Request request{lookups * instances, functions,
                                                 /*with_keyswitch=*/true};
        const bootstrap::Lookup& lookup =
            lookups_.try_emplace({request.count, functions}, *this, given_set, request)
                .first->second;
        lookup_scratch_bytes_ = std::max(lookup_scratch_bytes_, lookup.scratch_bytes());
        choice_ = lookup.choice();
        is_reproducible &= choice_.is_reproducible;
      }
    }
    choice_.is_reproducible = is_reproducible;
  }

  /// Returns the tables as the GLWEs that bootstraps rotate, in the order of their indices.
  [[nodiscard]] std::vector<u64> glwes_of(const std::map<std::vector<u64>, u32>& tables,
                                          const fhegpu_parameter_set* given_set) const {
    const BootstrapShape& shape = set.bootstrap;
    if (set.word_width() == WordWidth::k32) {
      // Only a boolean set's circuits are on this torus, and they have one table.
      std::vector<u64> pairs(shape.glwe_words() / 2);
      throw_if_failed(fhegpu_gate_table(given_set, pairs.data(), pairs.size() * sizeof(u64)));
      return pairs;
    }
    std::vector<u64> words(tables.size() * shape.glwe_words());
    for (const auto& [values, index] : tables) {
      write_lookup_table(shape, set.plaintext_bits, values.data(),
                         {&words[index * shape.glwe_words()]});
    }
    return words;
  }

  /// Returns how many outputs must wait in the scratch until the last chunk has run. That is all of
  /// them if they may overwrite the inputs of a later chunk, which index arrays on a GPU give the
  /// host no way to tell. Throws InvalidArgument if the scratch has no room for them.
  [[nodiscard]] size_t outputs_to_hold(const fhegpu_input& inputs, const fhegpu_output& outputs,
                                       const fhegpu_workspace& workspace) const {
    const bool has_indices = inputs.indices != nullptr || outputs.indices != nullptr;
    if (chunk_ == count || !has_indices ||
        !Extent(inputs.data, 0, inputs.bytes).overlaps({outputs.data, 0, outputs.bytes})) {
      return 0;
    }
    const size_t held = count * size_.output_blocks;
    if (const size_t needed = scratch_bytes() + scratch_for_lwes(held);
        workspace.scratch_bytes < needed) {
      throw InvalidArgument("workspace: the scratch has ", workspace.scratch_bytes,
                            " bytes, but needs ", needed,
                            ", since a batch that runs in chunks keeps all its outputs there if "
                            "they overlap the inputs through an index array");
    }
    return held;
  }

  /// Returns the first instance of each chunk, in an order in which no chunk overwrites the inputs
  /// of a later one. As in memmove, chunks whose outputs reach below their own inputs run upward,
  /// and those whose outputs reach above run downward. A chunk that stays within its own inputs
  /// runs first, and one that reaches out on both sides last.
  [[nodiscard]] std::vector<size_t> order_of_chunks(const fhegpu_input& inputs,
                                                    const fhegpu_output& outputs) const {
    std::vector<size_t> firsts;
    for (size_t first = 0; first < count; first += chunk_) firsts.push_back(first);
    std::ranges::sort(firsts, {}, [&](size_t first) {
      const auto part_of = [&](const void* array, size_t blocks) {
        const size_t bytes = blocks * lwe_bytes();
        return Extent(array, first * bytes, instances_from(first) * bytes);
      };
      const Extent read = part_of(inputs.data, size_.input_blocks);
      const Extent written = part_of(outputs.data, size_.output_blocks);
      const bool reaches_below = written.start < read.start;
      const bool reaches_above = written.end > read.end;
      return std::tuple(reaches_above, reaches_below, reaches_above ? count - first : first);
    });
    return firsts;
  }

  void run_rounds(const bootstrap::Lookup::Keys& keys, LweInputs blocks, size_t instances,
                  const Arrays& arrays, Scratch scratch, void* stream) const {
    const GlweInputs tables{constants_->tables.get(), set.bootstrap.glwe_words(),
                            arrays.table_indices, set.word_width()};
    LweOutputs wires = arrays.slots;
    wires.indices = arrays.output_rows;
    size_t first_lookup = 0;
    size_t first_wire = 0;
    for (const auto [lookups, functions] : rounds_) {
      indices_.run({constants_->table_of_lookup.get() + first_lookup,
                    constants_->slot_of_wire.get() + first_wire, lookups, lookups * functions,
                    instances, arrays.table_indices, arrays.output_rows},
                   scratch, stream);
      constants_->sums.run(
          {Target::kLookups, first_lookup, lookups, instances, size_.input_blocks, outer_words()},
          blocks, arrays.slots.as_inputs(), arrays.sums, scratch, stream);
      lookups_.at({lookups * instances, functions})
          .run(keys, arrays.sums.as_inputs(), tables, wires, scratch, stream);
      first_lookup += lookups;
      first_wire += lookups * functions;
    }
  }

  void copy_outputs(LweOutputs from, LweOutputs to, size_t instances, void* stream) const {
    const size_t blocks = size_.output_blocks;
    constants_->sums.run(
        {Target::kOutputs, size_.bootstraps + blocks, blocks, instances, blocks, outer_words()},
        from.as_inputs(), {}, to, {}, stream);
  }

  fhegpu_circuit_size size_;
  std::vector<Layout::RoundSize> rounds_;
  size_t slots_;
  size_t most_sums_;  ///< The most sums of one instance that are formed at once.
  size_t chunk_ = 0;  ///< The instances of each chunk. The last may have fewer.
  PlannedIndices indices_;
  /// The planned lookups, by their batch size and their number of functions.
  std::map<std::pair<size_t, u32>, bootstrap::Lookup> lookups_;
  size_t lookup_scratch_bytes_ = 0;
  KernelChoice choice_;  ///< The kernel of the last round.
  double builtin_log2_p_fail_;
  std::shared_ptr<const Constants> constants_;
};

}  // namespace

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

std::pair<Limits, Encoding> builder_limits_of(const fhegpu_parameter_set* set) {
  const ParameterSet checked = checked_set(set);
  const bool is_boolean = checked.word_width() == WordWidth::k32 && checked.message_bits == 1 &&
                          checked.plaintext_bits == 3;
  if (!is_boolean) return {limits_of(set), Encoding::kIntegers};
  // A gate has twice the margin that the set's failure probability assumes, so three inputs are
  // safe.
  const auto level = static_cast<i64>(std::min<u64>(checked.max_noise_level, 3));
  return {{.message_modulus = 2, .plaintext_modulus = 4, .noise_level = level, .many_lut = false},
          Encoding::kGates};
}

std::unique_ptr<KeyedPlan> new_plan(Circuit circuit, const fhegpu_context* context,
                                    const fhegpu_parameter_set* set, size_t count,
                                    size_t wire_bytes, const fhegpu_plan_options* options) {
  return std::make_unique<CircuitCall>(Layout(std::move(circuit)), context, set, count, wire_bytes,
                                       options);
}

}  // namespace fhegpu::kernels::circuit

using namespace fhegpu::kernels;
using circuit::CircuitCall;

fhegpu_status fhegpu_plan_circuit(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                  size_t count, const fhegpu_circuit* circuit,
                                  const fhegpu_plan_options* options, fhegpu_plan** plan) {
  return create(plan, "plan", [&] {
    const fhegpu_circuit request = circuit::read_request(circuit);
    const auto maker = [=](auto owner, auto values, size_t items, auto choices, auto made) {
      return fhegpu_plan_circuit(owner, values, items, &request, choices, made);
    };
    return KeyedPlan::finished(
        circuit::new_plan(circuit::build(request, circuit::limits_of(set)), context, set, count,
                          /*wire_bytes=*/0, options),
        maker);
  });
}

fhegpu_circuit_size fhegpu_plan_circuit_size(const fhegpu_plan* plan) {
  const auto* const own = dynamic_cast<const CircuitCall*>(plan);
  return own == nullptr ? fhegpu_circuit_size{} : own->size();
}

double fhegpu_plan_log2_failure_probability(const fhegpu_plan* plan, double log2_p_fail) {
  const DefaultFloatEnvironment environment;
  const auto* const own = dynamic_cast<const CircuitCall*>(plan);
  return own == nullptr ? 0 : own->log2_failure_probability(log2_p_fail);
}

fhegpu_status fhegpu_run_circuit(const fhegpu_plan* plan, const fhegpu_key* keyswitch_key,
                                 const fhegpu_key* bootstrap_key, fhegpu_input inputs,
                                 fhegpu_output outputs, fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<CircuitCall>("fhegpu_plan_circuit", plan)
        .run(keyswitch_key, bootstrap_key, inputs, outputs, workspace);
  });
}
