#pragma once

#include "kernels/keyswitch/key.hpp"
#include "kernels/packing/plan.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels::packing {

/// As pack_keyswitch_key(). The whole key takes the KeyswitchLayout::key_bytes() of
/// keyswitch_shape().
void store_key(const PackingShape& shape, KeyswitchRows rows, KeyswitchKey key, StreamView stream);

/// Exact.
void pack(const Plan& plan, KeyswitchKey key, LweInputs inputs, u64* list, Scratch scratch,
          StreamView stream);

}  // namespace fhegpu::kernels::packing
