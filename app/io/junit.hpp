#pragma once

#include "app/harness/result.hpp"
#include "app/harness/run_context.hpp"

namespace fhegpu::io {

/// One test suite. A case that was asked for and could not run is an error, not a skip.
std::string results_junit(const RunContext& context, std::span<const CaseResult> cases);

}  // namespace fhegpu::io
