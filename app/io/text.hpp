#pragma once

// Figures and results as people read them.

#include "app/harness/run_results.hpp"

namespace fhegpu::io {

/// `text` with control characters, invalid UTF-8 and what XML forbids replaced, so that it stays
/// text anywhere.
std::string printable(std::string_view text);

std::vector<std::string> lines_of(const std::string& text);

/// A variance from fewer samples says little.
inline constexpr size_t kFewestNoiseSamplesShown = 30;

/// "60.2 MB"
std::string bytes_text(double bytes);
/// "74,700/s", "12.5 M/s"
std::string rate_text(double per_second);
/// "4.10 us", "0.412 ms", "2.31 s"
std::string duration_text(double milliseconds);
/// In bytes where memory bounds the operation, and else in items.
std::string throughput_text(const Timing& timing);
/// "61% fp64", or nothing
std::string ceiling_text(const Timing& timing);
/// "+5.2%", of a ratio
std::string change_text(double ratio);
/// "2.45x", "0.0123x"
std::string ratio_text(double ratio);
/// "-29.80"
std::string log2_text(double variance);

/// "40 passed, 1 failed, 2 skipped"
std::string tally_text(std::span<const CaseResult> cases);
/// The same, and then ", 3 not run" if the run stopped early.
std::string tally_text(const RunResults& run);
/// "the run is unfinished: 3 cases were not run"
std::string unfinished_text(const RunContext& context);

/// A failed case's first differences, their pattern and its replay command, a line each.
std::string failure_details(const CaseResult& result);

}  // namespace fhegpu::io
