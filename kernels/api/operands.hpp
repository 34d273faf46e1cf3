#pragma once

// The views of keys and ciphertexts that a keyswitch and a bootstrap take, on a GPU and on the host
// alike. They own no memory; api/key.hpp and api/array_checks.hpp make them from a caller's
// arguments.

#include "kernels/core/ggsws.hpp"
#include "kernels/core/modulus_switch.hpp"
#include "kernels/core/torus.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ntt/residues.hpp"
#include "kernels/ntt/tables.hpp"

namespace fhegpu::kernels {

/// A keyswitch key or a packing key in the form of its context: in the order of KeyswitchLayout on
/// a GPU, and in that of HostKeyLayout on the host.
struct KeyswitchKey {
  std::byte* bytes;
};

/// The part of a key in TFHE-rs's layout, [input][level][output word], for `inputs` input words
/// from `first_input` on.
struct KeyswitchRows {
  u64* words;
  u32 first_input;
  u32 inputs;
  WordWidth width = WordWidth::k64;  ///< The width of the key's words, as they lie in `words`.
};

/// A bootstrap key with the constants of its transform. As its KeyForm says, either the first two
/// members are set, for an FFT, or the last two, for an NTT.
struct BootstrapKey {
  FourierGgsws ggsws;
  fft::FourierTables fourier;
  ntt::Ggsws ntt_ggsws{};
  ntt::Tables ntt_tables{};

  /// Returns a view of the key from GGSW `first` on.
  [[nodiscard]] BootstrapKey from(size_t first) const {
    return {ggsws.from(first), fourier, ntt_ggsws.from(first), ntt_tables};
  }
};

/// The LWEs to bootstrap, and for each the table that its blind rotation starts from.
struct BootstrapInputs {
  LweInputs ciphertexts;
  GlweInputs tables;  ///< Any GLWE will do; a lookup table has a zero mask.
  ModulusSwitch modulus_switch;
};

/// Where a bootstrap writes its results. Made from LWEs, it asks for sample extraction; made from
/// GLWEs, it asks for the whole rotated accumulators.
struct BootstrapOutputs {
  BootstrapOutputs(LweOutputs lwes)
      : rows{lwes.words, lwes.stride, lwes.indices, lwes.width, lwes.index_step}, extract(true) {}
  BootstrapOutputs(GlweOutputs glwes) : rows(glwes), extract(false) {}

  GlweOutputs rows;  ///< The array, which in spite of its type holds LWEs if `extract` is set.
  bool extract;
};

}  // namespace fhegpu::kernels
