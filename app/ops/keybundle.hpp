#pragma once

// The task (app/backends/task.hpp) of `keybundle`, which `vectors` runs too.

#include "app/backends/task.hpp"

namespace fhegpu::ops {

/// Forms the keybundles of a multi-bit bootstrap: for each step, the sum of the step's GGSWs, each
/// rotated by its own degree. The output is GGSWs as [input][step], for as many steps as the
/// inputs' masks are long.
struct KeybundleTask {
  SharedKeys keys;
  LweList inputs;
  /// If this is set, the keybundles are formed in the Fourier domain, as the bootstrap forms them,
  /// and then transformed back. Otherwise they are formed exactly.
  bool through_fourier = false;

  [[nodiscard]] size_t steps() const {
    return (inputs.width() - 1) / keys->parameters().grouping_factor;
  }

  void add_stages(const backends::JobBuilder& job) const;
};

}  // namespace fhegpu::ops
