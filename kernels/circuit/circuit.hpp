#pragma once

// A circuit as plain data, and the order in which one is run. docs/reference/circuits.md is the
// users' guide.
//
// A radix integer is a list of LWE ciphertexts, its blocks, each of which holds a few bits.
// Ciphertexts can be added and multiplied by small integers cheaply. Any other function of one
// takes a lookup: a keyswitch and a programmable bootstrap (PBS) with that function's table.
//
// A circuit is a list of rounds. A round forms sums of earlier wires, and looks each of them up in
// a table, all as one batch. A wire is one ciphertext of an instance, which is one set of the
// circuit's inputs. Wires are numbered: first the input blocks, and then the outputs of each round,
// as [function][lookup].
//
// Throughout this folder, M is the message modulus, and p is M times the carry modulus. With its
// padding bit, a ciphertext holds a number modulo 2p.
//
// builder.hpp makes circuits from expressions, and circuit.cpp runs them. kinds.cpp writes the
// operations on radix integers with the builder, and mapping.cpp the gates of a netlist.

#include <span>
#include <vector>

#include "fhegpu/fhegpu.h"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::circuit {

/// One wire times an integer.
struct Term {
  u32 wire;
  i64 coefficient;

  bool operator==(const Term&) const = default;
};

/// A linear combination of wires, plus a constant. The constant is in units of messages, as the
/// values of the wires are, and not on the torus.
struct Sum {
  std::vector<Term> terms;
  i64 constant = 0;
};

/// The lookups that run as one batch, since none of them reads another's result.
struct Round {
  std::vector<Sum> inputs;         ///< The input of each lookup.
  std::vector<u32> table_indices;  ///< For each lookup, its index in `tables`.
  /// The round's distinct tables. Each has a value below 2p for every message below p.
  std::vector<std::vector<u64>> tables;
  /// The outputs of each bootstrap, 1 or 2. With 2, every bootstrap is a many-LUT, which extracts
  /// two functions from the two halves of one table. A lookup that has only one function then
  /// leaves its second wire unused.
  u32 functions = 1;
  /// For each wire that the round writes, the line of the netlist's gate that it stands for. It is
  /// 0 for a wire that comes from no netlist.
  std::vector<u32> lines;

  /// Returns the number of wires that the round writes.
  [[nodiscard]] size_t wires() const { return functions * inputs.size(); }

  /// Returns the table index of each item of a batch that lies as [lookup][instance].
  [[nodiscard]] std::vector<u32> tables_of_items(size_t instances) const {
    std::vector<u32> indices;
    for (const u32 table : table_indices) indices.insert(indices.end(), instances, table);
    return indices;
  }
};

/// A whole circuit, for one instance. Its outputs are sums that are formed after the last round.
struct Circuit {
  size_t input_blocks = 0;
  std::vector<Round> rounds;
  std::vector<Sum> outputs;  ///< One sum for each output block.

  [[nodiscard]] size_t bootstraps() const {
    size_t count = 0;
    for (const Round& round : rounds) count += round.inputs.size();
    return count;
  }
};

/// What a circuit may ask of a parameter set, and of the backend that runs it.
struct Limits {
  i64 message_modulus;    ///< M
  i64 plaintext_modulus;  ///< p
  /// The most that the magnitudes of a sum's coefficients may add up to.
  i64 noise_level;
  /// Whether one bootstrap may compute two functions of the same input.
  bool many_lut;
};

/// Returns the limits of a caller's set. Throws InvalidArgument if a member is out of range, and
/// NoKernel for a set on the 32-bit torus.
Limits limits_of(const fhegpu_parameter_set* set);

/// Returns the circuit that `request` names. Throws InvalidArgument if the request is out of range,
/// and NoKernel if the limits rule it out.
Circuit build(const fhegpu_circuit& request, const Limits& limits);

/// Turns a circuit into work on a batch of instances, which share every round's bootstraps. The
/// executable derives from this class to run a circuit on a backend. The library's own plan
/// (circuit.cpp) uses the same order and the same layouts, but reuses the room of dead wires.
///
/// The inputs and the outputs are [instance][block], as a caller holds integers. A round's sums are
/// [lookup][instance] and its wires [wire][instance], which is how a many-LUT writes them.
class Executor {
 public:
  /// What a list of sums is for: the inputs of a round's lookups, or the circuit's outputs.
  enum class Target : u8 { kLookups, kOutputs };

  virtual ~Executor() = default;

  void execute(const Circuit& circuit) {
    for (size_t round = 0; round < circuit.rounds.size(); ++round) {
      combine(circuit.rounds[round].inputs, Target::kLookups);
      look_up(round);
    }
    combine(circuit.outputs, Target::kOutputs);
  }

 private:
  /// Forms each of the sums for every instance, in the layout of `target`.
  virtual void combine(std::span<const Sum> sums, Target target) = 0;
  /// Keyswitches and bootstraps the sums that were formed last, which gives that round's wires.
  virtual void look_up(size_t round) = 0;
};

}  // namespace fhegpu::kernels::circuit
