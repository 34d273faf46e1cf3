#pragma once

#include "kernels/keyswitch/plan.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/types/ciphertexts.hpp"

namespace fhegpu::kernels {

/// KeyswitchLayout::key_bytes() of device memory.
struct PackedKeyswitchKey {
  std::byte* bytes;
};

/// The part of a key in TFHE-rs's layout, [input][level][output word], for `inputs` input words
/// from `first_input` on.
struct KeyswitchRows {
  u64* words;
  u32 first_input;
  u32 inputs;
};

/// `rows` starts and ends at multiples of KeyswitchLayout::kSliceDepth.
void pack_keyswitch_key(const KeyswitchShape& shape, const KeyswitchRows& rows,
                        PackedKeyswitchKey key, StreamView stream);

/// Exact. The outputs overlap neither each other nor an input.
void keyswitch(const KeyswitchPlan& plan, PackedKeyswitchKey key, LweInputs inputs,
               LweOutputs outputs, Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
