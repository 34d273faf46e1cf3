#pragma once

#include "kernels/circuit/executor.hpp"

namespace fhegpu::kernels::circuit {

/// The sums that one step forms for every instance of a batch, in the layouts of an Executor.
struct Combination {
  std::vector<Sum> sums;
  Executor::Target target;
  size_t instances;
  size_t input_blocks;
  size_t lwe_words;
  int plaintext_bits;  ///< With the padding bit.

  [[nodiscard]] size_t item_of(size_t sum, size_t instance) const {
    return target == Executor::Target::kOutputs ? instance * sums.size() + sum
                                                : sum * instances + instance;
  }
};

}  // namespace fhegpu::kernels::circuit
