#pragma once

#include <algorithm>

#include "app/harness/run_results.hpp"
#include "app/harness/statistics.hpp"
#include "app/results/result_file.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu::test {

/// A bootstrap that passed, with made-up samples that lie within `jitter` of `milliseconds`.
inline CaseResult timed_case(const std::string& set, size_t batch, double milliseconds,
                             double jitter = 0.002) {
  std::vector<double> samples;
  for (int i = -5; i <= 5; ++i) samples.push_back(milliseconds * (1 + jitter * i / 5));
  return {.id = {.op = "pbs", .params = set, .batch = batch},
          .purpose = Purpose::kBench,
          .backend = "cuda",
          .variant = "wide",
          .status = Status::kPass,
          .noise = NoiseResult{16000, 0x1p-30, 0x1p-30, 0x1p-29, 0x1p-29},
          .timing = Timing{samples,
                           milliseconds,
                           spread_of(samples),
                           {"bootstraps", static_cast<double>(batch)},
                           0}};
}

/// The same with these samples.
inline CaseResult sampled_case(const std::string& set, size_t batch,
                               const std::vector<double>& samples_ms) {
  CaseResult result = timed_case(set, batch, 1);
  result.timing = Timing{samples_ms,
                         quantile(samples_ms, 0.5),
                         spread_of(samples_ms),
                         {"bootstraps", static_cast<double>(batch)},
                         0};
  return result;
}

inline RunResults made_up_run(std::vector<CaseResult> cases) {
  RunResults run{{}, std::move(cases)};
  run.context.command = "bench";
  run.context.backend = "cuda";
  run.context.gpu = GpuDescription{};
  run.context.gpu->name = "Some GPU";
  run.context.sets = {set_named("toy")};
  return run;
}

/// Returns the file as a word of a command.
inline std::string save(const TemporaryDirectory& directory, const std::string& name,
                        const RunResults& run) {
  return shell_word(directory.write(name, io::results_json(run)));
}

}  // namespace fhegpu::test
