#pragma once

// Figures and results as people read them.

#include "app/harness/result.hpp"

namespace fhegpu::io {

/// `text` with control characters and invalid UTF-8 replaced, so that it stays text anywhere.
std::string printable(std::string_view text);

/// "60.2 MB"
std::string bytes_text(double bytes);
/// "74,700/s", "12.5 M/s"
std::string rate_text(double per_second);
/// "0.412 ms", "2.31 s"
std::string duration_text(double milliseconds);

/// A failed case's first differences and its replay command, a line each.
std::string failure_details(const CaseResult& result);

}  // namespace fhegpu::io
