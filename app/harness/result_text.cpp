// The details of a failure may come from a result file, which could hold any text. They therefore
// pass through io::printable(), which replaces control characters and invalid UTF-8.

#include "app/harness/result_text.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace fhegpu::harness {

std::string throughput_text(const Timing& timing) {
  return timing.work.bytes > 0 ? io::bytes_text(timing.bytes_per_second()) + "/s"
                               : io::rate_text(timing.per_second());
}

std::string ceiling_text(const Timing& timing) {
  if (!timing.ceiling) return {};
  // A share below 1% gets one decimal, unless that decimal would round it up to "1.0%".
  const double percent = 100 * timing.ceiling->share;
  return fmt::format("{:.{}f}% {}", percent, percent < 0.95 ? 1 : 0,
                     backends::resource_name(timing.ceiling->resource));
}

std::string tally_text(std::span<const CaseResult> cases) {
  const auto count = [&](Status status) {
    return std::ranges::count(cases, status, &CaseResult::status);
  };
  const auto errors = std::ranges::count_if(cases, &CaseResult::refused);
  return fmt::format("{} passed, {} failed, {} skipped{}", count(Status::kPass),
                     count(Status::kFail), count(Status::kSkipped),
                     errors > 0 ? fmt::format(" ({} with an error)", errors) : "");
}

std::string tally_text(const RunResults& run) {
  const size_t unfinished = run.context.unfinished;
  const std::string terms = run.context.judged_under();
  return tally_text(run.cases) + (unfinished > 0 ? fmt::format(", {} not run", unfinished) : "") +
         (terms.empty() ? "" : "; judged under " + terms);
}

std::string unfinished_text(const RunContext& context) {
  return fmt::format("the run is unfinished: {} {} not run", context.unfinished,
                     context.unfinished == 1 ? "case was" : "cases were");
}

std::string failure_details(const CaseResult& result) {
  std::string lines;
  if (result.diff) {
    for (const auto& [position, expected, got] : result.diff->first) {
      lines +=
          io::printable(fmt::format("{}: expected {}, got {}", position, expected, got)) + "\n";
    }
    if (!result.diff->patterns.empty()) {
      lines +=
          io::printable(fmt::format("pattern: {}", fmt::join(result.diff->patterns, "; "))) + "\n";
    }
    if (!result.diff->likely_cause.empty()) {
      lines += io::printable("likely cause: " + result.diff->likely_cause) + "\n";
    }
  }
  return result.replay.empty() ? lines : lines + "replay: " + io::printable(result.replay) + "\n";
}

}  // namespace fhegpu::harness
