#pragma once

// Turns the gates of a netlist into as few lookups as it can find. Each bit is a value of 0 or 1.

#include "kernels/circuit/builder.hpp"
#include "kernels/circuit/netlist.hpp"

namespace fhegpu::kernels::circuit {

/// Adds the netlist's lookups to the builder, and returns its output bits, each with a noise level
/// of at most 1. `inputs` has a value from 0 to 1 for each input bit. Throws NoKernel if the set
/// cannot look up the sum of two bits.
Blocks apply(Builder& builder, const Netlist& netlist, const Blocks& inputs);

/// Returns the circuit whose inputs and outputs are those of the netlist.
Circuit build(const Netlist& netlist, const Limits& limits,
              Encoding encoding = Encoding::kIntegers);

}  // namespace fhegpu::kernels::circuit
