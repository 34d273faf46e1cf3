#pragma once

#include "app/harness/regression.hpp"

namespace fhegpu::io::report {

/// A run under the name that tells it from the others in a report.
struct NamedRun {
  std::string name;
  RunResults results;
};

using Runs = std::span<const NamedRun>;

/// One page that needs no other file, no network and no script.
std::string html(Runs runs);
std::string markdown(Runs runs);
/// Throughput against batch size, as one picture. Throws InputError if nothing was timed at two
/// sizes.
std::string svg(Runs runs);
/// A row for each case of each run.
std::string csv(Runs runs);
/// Samples as repetitions, which the U test of Google Benchmark's compare.py needs.
std::string google_benchmark(const RunResults& run);

/// What `compare` prints: Markdown, for a pull request.
std::string comparison_markdown(const RunComparison& comparison);

}  // namespace fhegpu::io::report
