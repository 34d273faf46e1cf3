#pragma once

#include "app/cli/commands.hpp"
#include "app/harness/runner.hpp"
#include "app/io/parameter_sets.hpp"

namespace fhegpu::cli {

/// Every case that the options select, set by set so that each key is made once. Throws InputError
/// if the variant is unknown or an option applies to no case.
std::vector<PlannedCase> list_cases(const RunOptions& options, const io::LoadedSets& sets,
                                    const Backend& backend, Seed seed);

}  // namespace fhegpu::cli
