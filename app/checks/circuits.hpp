#pragma once

// What the check of a circuit needs: operands with edge cases, the circuit's values without
// encryption, a bound on what noise can do, and the search for the first wrong round.
//
// A circuit is an operation on radix integers or a netlist, made of rounds of table lookups
// (bootstraps) on sums of earlier ciphertexts, its wires. Even a correct backend gets one wrong now
// and then, when noise moves a lookup to another value of its table. To raise no false alarm, a
// wrong output fails only if chance cannot explain it, or if the reference shows that the lookup
// had to read the right value.

#include "app/backends/circuit_task.hpp"
#include "app/backends/netlists.hpp"
#include "app/checks/inputs.hpp"
#include "app/harness/inspection.hpp"
#include "app/reference/integers.hpp"

namespace fhegpu::checks {

/// What one instance of a circuit computes without encryption. All values are modulo 2p, where p is
/// the plaintext modulus, so they include the padding bit.
struct ClearRun {
  ClearRun(const circuit::Circuit& circuit, Word plaintext_modulus, std::vector<Word> inputs);

  std::vector<Word> wires;              ///< The inputs, and then each round's results.
  std::vector<std::vector<Word>> sums;  ///< The lookups' inputs, as [round][lookup].
  std::vector<Word> outputs;
};

/// Returns the value that stands for false in a netlist's circuit, where true is 1. It is 0, but -1
/// modulo 8 with the gates of a boolean set, which are the only circuits on the 32-bit torus.
inline Word false_value(const Parameters& set) { return set.torus_bits == kWordBits ? 0 : 7; }

/// Returns a netlist's outputs, by evaluating its gates one at a time without encryption. Its
/// inputs and its outputs are 1 or `false_value`.
std::vector<Word> outputs_of(const circuit::Netlist& netlist, std::span<const Word> inputs,
                             Word false_value = 0);

/// The operands of one instance of a circuit, other than rand-range.
struct CircuitOperands {
  /// Instances 1 to 6 take the edge cases, such as a carry through every block, and all others take
  /// random values. The outcome of a random comparison or selection alternates from one seed to the
  /// next, so a result that a backend has cached is wrong.
  CircuitOperands(const reference::IntegerOperation& operation, size_t instance, Seed seed,
                  Inputs& inputs);
  /// Gives a netlist zeros in instance 1, ones in instance 2, and random bits in all others.
  CircuitOperands(const circuit::Netlist& netlist, Word false_value, size_t instance,
                  Inputs& inputs);

  std::string_view name;     ///< What is special about the operands, for messages.
  std::vector<Word> blocks;  ///< The value of each input block.
};

/// The smallest batch that has every edge case.
inline constexpr size_t kBatchWithEveryEdge = 7;

/// What noise can do to a right run of a circuit.
struct CircuitNoise {
  /// Throws Unsupported if one wire's noise can hide which value it has.
  CircuitNoise(const backends::CircuitTask& task, noise::Product product);

  /// Returns whether noise gives a correct backend that many wrong instances more often than a
  /// false alarm may come.
  [[nodiscard]] bool may_spoil(size_t instances) const;

  /// Every wire's phase is within this of its lookup's value, but for a false alarm.
  Word wire_tolerance;
  /// A bound on the expected number of lookups that noise moves to another value of their table.
  double stray_lookups;
};

/// Throws WrongResult at the first round with a wire whose phase is not that of its value in the
/// clear. This catches a wrong sum, table or lookup, and says where it is: in a netlist, at which
/// gate. `values` has the input blocks of each instance. The job has run the task, which is run
/// again round by round only if the job does not show its wires. Once noise has moved one of an
/// instance's lookups to another value, that instance is passed over, so chance cannot fail the
/// check.
void find_first_wrong_round(const backends::CircuitTask& task, const backends::Job& job,
                            std::span<const std::vector<Word>> values,
                            harness::Inspection& inspection);

}  // namespace fhegpu::checks
