#pragma once

// The weaker checks of a backend that has evaluation keys of its own. No word of its outputs can be
// predicted, but their phases can.

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

/// Throws Unsupported unless all of `count` inputs reach the right entry of their tables, except
/// with the probability of a false alarm. An input may be a bootstrap's output, and may pass
/// through a keyswitch.
void require_decryptable(const KeyMaterial& keys, bool with_keyswitch, size_t count);

/// Checks that the outputs of those items have their inputs' phases, within the noise.
void check_keyswitch_phases(const KeyswitchTask& task, std::span<const size_t> items,
                            const Job& job, Inspection& inspection);

/// Says that the weaker check was used, and how much noise it found.
void note_black_box(const NoiseResult& noise, Inspection& inspection);

}  // namespace fhegpu::ops
