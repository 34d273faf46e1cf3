#pragma once

// A circuit on radix integers, as data. docs/circuits.md explains the ones that there are.
//
// A wire is one ciphertext of an instance. Wires are numbered: first the input blocks, and then the
// outputs of each round, as [function][lookup]. A round forms sums of earlier wires, and bootstraps
// each of them with a lookup table.

#include <vector>

#include "fhegpu/fhegpu.h"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::circuit {

struct Term {
  u32 wire;
  i64 coefficient;
};

/// Its constant is a message, as the values of its wires are.
struct Sum {
  std::vector<Term> terms;
  i64 constant = 0;
};

struct Round {
  std::vector<Sum> inputs;  ///< One for each lookup.
  std::vector<u32> table_indices;
  /// Each has a value below 2p for every message below p.
  std::vector<std::vector<u64>> tables;
  /// With 2, every bootstrap is a many-LUT. Those with one function leave their second wire unused.
  u32 functions = 1;

  [[nodiscard]] size_t wires() const { return functions * inputs.size(); }

  /// The table of each item of a batch that is [lookup][instance].
  [[nodiscard]] std::vector<u32> tables_of_items(size_t instances) const {
    std::vector<u32> indices;
    for (const u32 table : table_indices) indices.insert(indices.end(), instances, table);
    return indices;
  }
};

struct Circuit {
  size_t input_blocks = 0;
  std::vector<Round> rounds;
  std::vector<Sum> outputs;  ///< One for each block.

  [[nodiscard]] size_t bootstraps() const {
    size_t count = 0;
    for (const Round& round : rounds) count += round.inputs.size();
    return count;
  }
};

/// What a circuit may ask of a parameter set, and of the backend that runs it.
struct Limits {
  i64 message_modulus;
  i64 plaintext_modulus;  ///< p
  /// The most that the magnitudes of a sum's coefficients may add up to.
  i64 noise_level;
  bool many_lut;
};

/// Throws InvalidArgument if the request is out of range, and NoKernel if the limits rule it out.
Circuit build(const fhegpu_circuit& request, const Limits& limits);

}  // namespace fhegpu::kernels::circuit
