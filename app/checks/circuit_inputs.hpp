#pragma once

#include "app/checks/inputs.hpp"
#include "app/reference/integers.hpp"

namespace fhegpu::ops {

/// The operands of one instance of a circuit, other than rand-range.
struct CircuitOperands {
  /// The instances after the first take the edge cases, and all others random values. The outcome
  /// of a random comparison or selection alternates from one seed to the next, so a result that is
  /// cached is wrong.
  CircuitOperands(const reference::IntegerOperation& operation, size_t instance, Seed seed,
                  Inputs& inputs);

  std::string_view name;
  std::vector<Word> blocks;
};

/// The smallest batch that has every edge case.
inline constexpr size_t kBatchWithEveryEdge = 7;

}  // namespace fhegpu::ops
