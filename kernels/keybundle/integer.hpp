#pragma once

#include "kernels/core/degrees.hpp"
#include "kernels/ntt/ggsws.hpp"
#include "kernels/ntt/tables.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

struct IntegerBundling {
  ntt::Ggsws key;
  ntt::Tables tables;
  Degrees degrees;
  u32 count;
  u32 steps;
  ntt::Cell* bundles;  ///< GGSWs like the key's, as [ciphertext][step].
};

/// Keybundles as the integer bootstrap uses them.
void integer_keybundles(const IntegerBundling& work, StreamView stream);

}  // namespace fhegpu::kernels
