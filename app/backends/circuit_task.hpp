#pragma once

// The task (task.hpp) of an operation on radix integers, or of a netlist.

#include "app/backends/library_terms.hpp"
#include "app/backends/tasks.hpp"

namespace fhegpu::backends {

// These return the names of the arrays that hold a circuit's sums (the inputs of a round's
// bootstraps) and its wires (their outputs). Rounds are counted from 0.
inline std::string sums_array(size_t round) { return "sums of round " + std::to_string(round); }
inline std::string wires_array(size_t round) { return "wires of round " + std::to_string(round); }

/// Runs a circuit, which is an operation on radix integers or a netlist, on `instances` independent
/// sets of operands. The output is LWEs as [instance][radix block], under the key that the set's
/// key choice names.
struct CircuitTask {
  /// The lookup tables of one round, and the table that each of the round's bootstraps uses.
  struct RoundTables {
    std::shared_ptr<const GlweList> tables;  ///< Rounds with equal tables share them.
    IndexArray indices;
  };

  SharedKeys keys;
  fhegpu_circuit request{0, FHEGPU_ADD, 0, 0};  ///< What the library is asked to build.
  std::string netlist_file;  ///< If it is not empty, the library builds this in place of `request`.
  circuit::Circuit circuit;  ///< What build_circuit() made of the same.
  std::vector<RoundTables> rounds;
  size_t instances = 0;
  LweList inputs;  ///< [instance][block]
  /// If this is set, the backend draws the inputs itself, as in a RandTask. The drawn ciphertexts
  /// encrypt the same values as `inputs`.
  std::optional<RandomIntegers> random_inputs;
  /// Asks for separate stages for each round, so that each round's wires lie in an array that can
  /// be read. The library's single call for a whole circuit would hide them.
  bool round_by_round = false;

  /// Returns the array of that name, with `per_instance` radix blocks for each instance.
  [[nodiscard]] Operand blocks(std::string_view name, size_t per_instance) const;
  [[nodiscard]] Operand outputs() const { return blocks(kOutputArray, circuit.outputs.size()); }

  void add_stages(const JobBuilder& job) const;
};

}  // namespace fhegpu::backends
