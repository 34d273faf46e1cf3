#pragma once

// Finds the stage in which a wrong bootstrap goes wrong, for every operation that is built on one.

#include "app/checks/inputs.hpp"
#include "app/checks/phase_check.hpp"

namespace fhegpu::ops {

/// Runs the stages of a bootstrap that has failed its check one at a time, and throws WrongResult
/// at the first that is wrong too. It tries the keyswitch, the modulus switch, the keybundle, the
/// steps of the blind rotation, the whole rotation, the sample extraction and the index arrays. It
/// returns if none is wrong. Since the case has already failed, this only sharpens the message.
void find_first_wrong_stage(const checks::BootstrapSample& sample, const backends::Job& job,
                            checks::Inputs& inputs, harness::Inspection& inspection);

/// Checks each step of the blind rotation alone, which catches a fault in one part of the key. If
/// the key is too large for the reference to make again, a sample of the steps is checked.
void check_every_step(const SharedKeys& keys, size_t batch, noise::Product product,
                      checks::Inputs& inputs, harness::Inspection& inspection);

}  // namespace fhegpu::ops
