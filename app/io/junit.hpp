#pragma once

#include "app/harness/regression.hpp"

namespace fhegpu::io {

/// JUnit XML, as CI systems read it. A case that was refused counts as an error.
std::string results_junit(const RunResults& run);

/// The same for a comparison, in which whatever fails the gate is a failure.
std::string findings_junit(std::span<const Finding> findings, const RunContext& current);

}  // namespace fhegpu::io
