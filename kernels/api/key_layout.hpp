#pragma once

#include <vector>

#include "fhegpu/fhegpu.h"
#include "kernels/core/key_encoding.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels {

/// What a key of one kind is made of, for one set.
struct KeyLayout {
  /// A member of the caller's set.
  struct NamedValue {
    const char* name;
    i64 value;
  };

  /// A decompression key counts as a bootstrap key.
  fhegpu_key_kind kind;
  /// Its bootstrap is the one that the key is for, if the key has GGSWs.
  ParameterSet set;
  size_t rows;
  /// As whole rows of 64-bit words, unless the caller's options say otherwise.
  KeyEncoding encoding;
  /// Those that decide the key's words. A plan takes any key in which they are the same.
  std::vector<NamedValue> shape;

  /// For a keyswitch key, a bootstrap key or a keybundle key.
  static KeyLayout of(const ParameterSet& set, fhegpu_key_kind kind);
  /// For any kind. It checks the set, and the companion that the kind needs.
  static KeyLayout of(const fhegpu_parameter_set* given, fhegpu_key_kind kind);

  [[nodiscard]] const char* name() const;
  [[nodiscard]] bool has_spectra() const {
    return kind == FHEGPU_BOOTSTRAP_KEY || kind == FHEGPU_SQUASHING_KEY;
  }
  /// Whether kernels read the rows as they are.
  [[nodiscard]] bool is_plain() const { return kind != FHEGPU_KEYSWITCH_KEY && !has_spectra(); }
};

}  // namespace fhegpu::kernels
