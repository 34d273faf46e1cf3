#pragma once

// Finds the parameter set of a serialized CompressedServerKey, and the place and the seed of each
// key in it. Every key there is seeded: the file has the body of each LWE or GLWE, in the order in
// which the library imports them, and the masks follow from a seed.

#include <map>

#include "fhegpu/fhegpu.h"
#include "kernels/tfhe_rs/decoder.hpp"

namespace fhegpu::kernels::tfhe_rs {

struct SeededKey {
  Extent bodies;
  fhegpu_mask_seed seed{};
};

struct ServerKey {
  Source source;
  /// The set, with the companions whose keys are in `keys`, and a `glwe_noise_deviation` of zero.
  fhegpu_parameter_set set{};
  /// The keys that the library can use. Each has exactly the bytes that the set calls for.
  std::map<fhegpu_key_kind, SeededKey> keys{};
  /// For each companion's key that the library cannot use, a message that names the file and says
  /// why. The other keys are still of use, so such a key does not spoil the file.
  std::map<fhegpu_key_kind, std::string> left_out{};
  /// The bootstrap key of encrypted random integers, which may be the main one, and its set.
  SeededKey rand_key{};
  fhegpu_parameter_set rand_set{};
  /// TFHE-rs's `deterministic_execution` of the main and of the squashing key, if multi-bit.
  bool deterministic_bootstrap = false;
  bool deterministic_squash = false;

  /// Throws InvalidArgument or NoKernel, as a Decoder does. It reads none of the keys' words.
  static ServerKey read(Source source);
};

}  // namespace fhegpu::kernels::tfhe_rs
