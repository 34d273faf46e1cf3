#pragma once

#include "kernels/circuit/builder.hpp"

namespace fhegpu::kernels::circuit {

/// Puts each lookup that an output depends on into the first round that can have it. Two lookups of
/// one input share a many-LUT if each needs only half of a table.
Circuit schedule(std::span<const Node> nodes, std::span<const Value> outputs, const Limits& limits);

}  // namespace fhegpu::kernels::circuit
