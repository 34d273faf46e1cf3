#pragma once

#include "kernels/bootstrap/arguments.hpp"
#include "kernels/core/degrees.hpp"
#include "kernels/squash/plan.hpp"

namespace fhegpu::kernels::squashing {

/// What one launch reads and writes.
struct Arguments {
  Layout layout;
  u32 ggsws;  ///< Of all steps.
  u32 count;
  u32 team_blocks;
  u32 team_ciphertexts;  ///< The last team may have fewer.
  /// Added to a word, it rounds the word and makes every digit unsigned.
  u128 digit_offset;
  const Complex* key;
  FourierTables fourier;
  Degrees degrees;
  GlweInputs tables;
  BootstrapOutputs outputs;
  Plan::Arrays arrays;
};

}  // namespace fhegpu::kernels::squashing
