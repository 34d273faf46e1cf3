#pragma once

#include "kernels/core/torus_words.hpp"

namespace fhegpu::kernels {

/// A keyswitch key or a packing key in the form of its context: in the order of KeyswitchLayout on
/// a GPU, and as TFHE-rs's words on the host.
struct KeyswitchKey {
  std::byte* bytes;
};

/// The part of a key in TFHE-rs's layout, [input][level][output word], for `inputs` input words
/// from `first_input` on.
struct KeyswitchRows {
  u64* words;
  u32 first_input;
  u32 inputs;
  WordWidth width = WordWidth::k64;  ///< Of the key's words, as they lie in `words`.
};

}  // namespace fhegpu::kernels
