#pragma once

// The linear part of a circuit (circuit.hpp): forming sums of wires for a batch of instances. LWE
// ciphertexts are linear, so a sum is formed word by word, and its constant is added to the body.
// All else in a circuit is keyswitches and bootstraps.

#include "kernels/api/context.hpp"
#include "kernels/circuit/circuit.hpp"
#include "kernels/core/torus.hpp"

namespace fhegpu::kernels::circuit {

/// Says which sums of a Combination one call forms, and where the wires that it reads and the sums
/// that it writes lie, in the layouts that Executor describes.
struct CombinationShape {
  Executor::Target target;
  size_t first_sum;
  size_t sums;
  size_t instances;
  size_t input_blocks;
  size_t lwe_words;  ///< The words of one ciphertext, with its body.

  /// Returns the ciphertext of a wire in one instance. `inputs` has the input blocks, and `wires`
  /// all the wires after them.
  [[nodiscard]] FHEGPU_HOST_DEVICE InputWords wire_of(LweInputs inputs, LweInputs wires,
                                                      size_t wire, size_t instance) const {
    return wire < input_blocks ? inputs[instance * input_blocks + wire]
                               : wires[(wire - input_blocks) * instances + instance];
  }

  /// Returns the index in the output array of a sum, counted from `first_sum`, for one instance.
  [[nodiscard]] FHEGPU_HOST_DEVICE size_t item_of(size_t sum, size_t instance) const {
    return target == Executor::Target::kOutputs ? instance * sums + sum
                                                : sum * instances + instance;
  }
};

/// A list of sums, of which each call forms a part for every instance of a batch.
struct Combination {
  std::vector<Sum> sums;
  u64 delta;  ///< The torus word that stands for a message of 1.
};

/// The index arrays of one round's bootstraps. A plan keeps a table for each lookup and a slot for
/// each wire, and every run spreads those over its instances. So the plan's own memory does not
/// grow with the batch.
struct RoundIndices {
  const u32* table_of_lookup;
  const u32* slot_of_wire;
  size_t lookups;
  size_t wires;
  size_t instances;
  u32* tables;  ///< Receives the table of each bootstrap, as [lookup][instance].
  u32* rows;    ///< Receives the row of each output among the slots, as [wire][instance].

  [[nodiscard]] FHEGPU_HOST_DEVICE size_t items() const { return wires * instances; }

  FHEGPU_HOST_DEVICE void write(size_t item) const {
    const size_t wire = item / instances;
    rows[item] = static_cast<u32>(slot_of_wire[wire] * instances + item % instances);
    if (wire < lookups) tables[item] = table_of_lookup[wire];
  }
};

using PlannedCombination =
    Planned<CombinationShape, LweInputs /*input blocks*/, LweInputs /*later wires*/, LweOutputs>;
using PlannedIndices = Planned<RoundIndices>;

/// Plans the work between a circuit's lookups for one context: the host's threads or a GPU.
class Implementation : public PerContext<Implementation> {
 public:
  static std::unique_ptr<Implementation> on_host(Threads threads);
  static std::unique_ptr<Implementation> on_gpu(const GpuContext& gpu);

  [[nodiscard]] virtual PlannedCombination plan(const Combination& sums) const = 0;
  [[nodiscard]] virtual PlannedIndices plan_indices() const = 0;
};

}  // namespace fhegpu::kernels::circuit
