#pragma once

#include "kernels/core/torus_words.hpp"

namespace fhegpu::kernels {

/// The ciphertexts of a batch. Item i is ciphertext indices[i], or i where there is no index array.
template <class Memory, class Kind>
struct Ciphertexts {
  Memory* words = nullptr;
  size_t stride = 0;  ///< Words from one ciphertext to the next.
  const u32* indices = nullptr;
  WordWidth width = WordWidth::k64;

  FHEGPU_HOST_DEVICE TorusWords<Memory> operator[](size_t item) const {
    return TorusWords<Memory>{words, width} + (indices != nullptr ? indices[item] : item) * stride;
  }

  [[nodiscard]] Ciphertexts<const void, Kind> as_inputs() const {
    return {words, stride, indices, width};
  }

  /// The same batch from item `first` on.
  [[nodiscard]] Ciphertexts from(size_t first) const {
    if (indices != nullptr) return {words, stride, indices + first, width};
    return {(*this)[first].first, stride, nullptr, width};
  }
};

struct LweKind {};
struct GlweKind {};

using LweInputs = Ciphertexts<const void, LweKind>;
using LweOutputs = Ciphertexts<void, LweKind>;
using GlweInputs = Ciphertexts<const void, GlweKind>;
using GlweOutputs = Ciphertexts<void, GlweKind>;

}  // namespace fhegpu::kernels
