#pragma once

#include "app/checks/bootstrap_sample.hpp"
#include "app/checks/inputs.hpp"

namespace fhegpu::ops {

/// For a bootstrap that is wrong: runs its stages one at a time, and throws WrongResult at the
/// first that is wrong too. Returns if none is.
void find_first_wrong_stage(const BootstrapSample& sample, const Job& job, Inputs& inputs,
                            Inspection& inspection);

}  // namespace fhegpu::ops
