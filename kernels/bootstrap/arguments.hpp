#pragma once

// What a bootstrap reads and writes, on a GPU and on the host alike.

#include "kernels/core/ciphertexts.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/core/modulus_switch.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ntt/ggsws.hpp"
#include "kernels/ntt/tables.hpp"

namespace fhegpu::kernels {

/// It has either the first two members or the last two, as its KeyForm says.
struct BootstrapKey {
  FourierGgsws ggsws;
  FourierTables fourier;
  ntt::Ggsws ntt_ggsws{};
  ntt::Tables ntt_tables{};

  /// The same key from GGSW `first` on.
  [[nodiscard]] BootstrapKey from(size_t first) const {
    return {ggsws.from(first), fourier, ntt_ggsws.from(first), ntt_tables};
  }
};

struct BootstrapInputs {
  LweInputs ciphertexts;
  GlweInputs tables;  ///< Any GLWE will do; a lookup table has a zero mask.
  ModulusSwitch modulus_switch;
};

/// LWEs receive the extracted sample, and GLWEs the whole rotated accumulator.
struct BootstrapOutputs {
  BootstrapOutputs(LweOutputs lwes)
      : rows{lwes.words, lwes.stride, lwes.indices, lwes.width}, extract(true) {}
  BootstrapOutputs(GlweOutputs glwes) : rows(glwes), extract(false) {}

  GlweOutputs rows;
  bool extract;
};

}  // namespace fhegpu::kernels
