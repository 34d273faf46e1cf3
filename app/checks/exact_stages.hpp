#pragma once

// The stages before a blind rotation, each run by itself and compared word for word. Each throws
// WrongResult, and does nothing if the backend cannot run its stage.

#include "app/checks/bootstrap_sample.hpp"

namespace fhegpu::ops {

void check_keyswitch(const SharedKeys& keys, const LweList& inputs, const LweList& expected,
                     Inspection& inspection);
void check_drift_reduction(const DriftTask& task, const LweList& expected, Inspection& inspection);
/// With the drift reduction before it, if the set has one.
void check_modulus_switch(const BootstrapSample& sample, Inspection& inspection);

}  // namespace fhegpu::ops
