#pragma once

// Keeps the secret keys from leaking through a command's output when they are the user's own, and
// not test keys from a seed. docs/reference/vectors.md lists what is withheld.

#include "app/harness/result.hpp"
#include "app/model/keys.hpp"

namespace fhegpu::harness {

/// Returns the result as it may be printed or written. It has no exact phases, each of which is a
/// linear equation in the key. Its noise figures are rounded, since a predicted variance with all
/// its digits gives the number of ones in a key. The verdict was reached with the exact figures,
/// and stays.
CaseResult without_key_material(CaseResult result);

/// Returns why a dump of ciphertexts under `keys` could be solved for the secret keys, or nothing
/// if the ciphertexts have at least the noise of the public keys.
std::optional<std::string> why_ciphertexts_are_unsafe(const KeyMaterial& keys);

/// Keeps a crash, such as that of a plugin, from writing the secret keys into a core file.
void forbid_core_files();

}  // namespace fhegpu::harness
