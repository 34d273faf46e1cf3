#pragma once

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// The ciphertexts of a batch. Item i is ciphertext indices[i], or i where there is no index array.
template <class Word, class Kind>
struct Ciphertexts {
  Word* words = nullptr;
  size_t stride = 0;  ///< Words from one ciphertext to the next.
  const u32* indices = nullptr;

  FHEGPU_HOST_DEVICE Word* operator[](size_t item) const {
    return words + (indices != nullptr ? indices[item] : item) * stride;
  }

  [[nodiscard]] Ciphertexts<const Word, Kind> as_inputs() const { return {words, stride, indices}; }

  /// The same batch from item `first` on.
  [[nodiscard]] Ciphertexts from(size_t first) const {
    if (indices != nullptr) return {words, stride, indices + first};
    return {words + first * stride, stride, nullptr};
  }
};

struct LweKind {};
struct GlweKind {};

using LweInputs = Ciphertexts<const u64, LweKind>;
using LweOutputs = Ciphertexts<u64, LweKind>;
using GlweInputs = Ciphertexts<const u64, GlweKind>;
using GlweOutputs = Ciphertexts<u64, GlweKind>;

}  // namespace fhegpu::kernels
