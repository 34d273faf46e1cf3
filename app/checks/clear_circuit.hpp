#pragma once

#include "app/backends/circuits.hpp"

namespace fhegpu::ops {

/// What one instance of a circuit computes without encryption. All values are modulo 2p.
struct ClearRun {
  ClearRun(const circuit::Circuit& circuit, Word plaintext_modulus, std::vector<Word> inputs);

  std::vector<Word> wires;              ///< They start with the inputs.
  std::vector<std::vector<Word>> sums;  ///< As [round][lookup].
  std::vector<Word> outputs;
};

}  // namespace fhegpu::ops
