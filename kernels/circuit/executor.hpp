#pragma once

#include <span>

#include "kernels/circuit/circuit.hpp"

namespace fhegpu::kernels::circuit {

/// Turns a circuit into work on a batch of instances, which share every round's bootstraps.
///
/// The inputs and the outputs are [instance][block], as a caller holds integers. A round's sums are
/// [lookup][instance] and its wires [wire][instance], which is how a many-LUT writes them.
class Executor {
 public:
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
  virtual void combine(std::span<const Sum> sums, Target target) = 0;
  /// Keyswitches and bootstraps the sums that were formed last, which gives that round's wires.
  virtual void look_up(size_t round) = 0;
};

}  // namespace fhegpu::kernels::circuit
