#pragma once

// The ready-made operations on radix integers, one for each fhegpu_circuit_kind, as functions that
// add their lookups to a Builder. docs/reference/circuits.md lists their operands and results.

#include "kernels/circuit/builder.hpp"

namespace fhegpu::kernels::circuit {

/// Returns the range of each block that the operation takes, in order. Throws InvalidArgument if
/// the request is out of range.
std::vector<Range> operand_ranges(const fhegpu_circuit& request, const Limits& limits);

/// Returns the blocks of the operation's results. The operands must lie within operand_ranges(),
/// and are refreshed where they are too noisy for the operation. The results have no carries, but
/// may have a noise level above 1, since the next operation can often take them as they are. Throws
/// NoKernel if the limits rule the operation out.
Blocks apply(Builder& builder, const fhegpu_circuit& request, Blocks operands);

/// Reads a caller's struct, which may not be null, as this version of the library defines it.
fhegpu_circuit read_request(const fhegpu_circuit* given);

}  // namespace fhegpu::kernels::circuit
