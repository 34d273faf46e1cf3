#pragma once

#include "app/harness/result.hpp"
#include "app/harness/run_context.hpp"

namespace fhegpu {

/// What a result file holds.
struct RunResults {
  RunContext context;
  std::vector<CaseResult> cases{};
};

/// Why two runs' times say nothing about each other, if so.
std::optional<std::string> why_not_comparable(const RunContext& a, const RunContext& b);

/// Why two runs are not parts of one, if so.
std::optional<std::string> why_not_one_run(const RunContext& a, const RunContext& b);

/// Adds the sets that `context` lacks.
void add_sets(RunContext& context, std::span<const Parameters> sets);

/// Adds `part` to `whole`, or else changes nothing and returns why.
std::optional<std::string> try_to_merge(RunResults& whole, const RunResults& part);

}  // namespace fhegpu
