#pragma once

// Made-up results, for testing comparisons and reports without running a kernel.

#include <algorithm>

#include "app/harness/run_results.hpp"
#include "app/harness/statistics.hpp"
#include "app/results/result_file.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu::test {

/// Returns a bootstrap case that passed, with samples within the fraction `jitter` of
/// `milliseconds`.
inline harness::CaseResult timed_case(const std::string& set, size_t batch, double milliseconds,
                                      double jitter = 0.002) {
  std::vector<double> samples;
  for (int i = -5; i <= 5; ++i) samples.push_back(milliseconds * (1 + jitter * i / 5));
  return {.id = {.op = "pbs", .params = set, .batch = batch},
          .purpose = harness::Purpose::kBench,
          .backend = "cuda",
          .variant = "throughput",
          .status = harness::Status::kPass,
          .noise = harness::NoiseResult{16000, 0x1p-30, 0x1p-30, 0x1p-29, 0x1p-29},
          .timing = harness::Timing{samples,
                                    milliseconds,
                                    harness::spread_of(samples),
                                    {"bootstraps", static_cast<double>(batch)},
                                    0}};
}

/// Returns a bootstrap case that passed, with exactly these samples.
inline harness::CaseResult sampled_case(const std::string& set, size_t batch,
                                        const std::vector<double>& samples_ms) {
  harness::CaseResult result = timed_case(set, batch, 1);
  result.timing = harness::Timing{samples_ms,
                                  harness::quantile(samples_ms, 0.5),
                                  harness::spread_of(samples_ms),
                                  {"bootstraps", static_cast<double>(batch)},
                                  0};
  return result;
}

inline harness::RunResults made_up_run(std::vector<harness::CaseResult> cases) {
  harness::RunResults run{{}, std::move(cases)};
  run.context.command = "bench";
  run.context.backend = "cuda";
  run.context.gpu = backends::GpuDescription{};
  run.context.gpu->name = "Some GPU";
  run.context.sets = {set_named("toy")};
  return run;
}

/// Writes the run as a result file, and returns its path quoted for a shell command.
inline std::string save(const TemporaryDirectory& directory, const std::string& name,
                        const harness::RunResults& run) {
  return harness::shell_word(directory.write(name, results::results_json(run)));
}

}  // namespace fhegpu::test
