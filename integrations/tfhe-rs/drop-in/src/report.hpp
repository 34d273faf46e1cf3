#pragma once

// Counts the calls that each side has run. With FHEGPU_TFHE_RS_REPORT=1 in the environment, the
// counts go to standard error when the program exits, with the reason for each key that fhegpu
// refused.

#include <string>

#include "integrations/tfhe-rs/drop-in/src/shape.hpp"

namespace fhegpu::drop_in {

enum class Side : std::uint8_t { kFhegpu, kTfheRs };

void count_call(Operation operation, Side side);

/// Adds a line to the end of the report, unless that has the line already.
void remark(Operation operation, const std::string& text);

}  // namespace fhegpu::drop_in
