#include <algorithm>

#include <nlohmann/json.hpp>

#include "app/io/json_file.hpp"
#include "app/io/report/formats.hpp"

namespace fhegpu::io::report {
namespace {

using Json = nlohmann::ordered_json;

/// The tools want a CPU time, and get the one time that there is.
Json entry(const std::string& name, const Timing& timing, double milliseconds, const Json& kind) {
  Json json{{"name", name}, {"run_name", name}, {"repetitions", timing.samples_ms.size()}};
  json.update(kind);
  json.update({{"threads", 1},
               {"iterations", 1},
               {"real_time", milliseconds},
               {"cpu_time", milliseconds},
               {"time_unit", "ms"},
               {"items_per_second", timing.work.items / milliseconds * 1e3}});
  return json;
}

}  // namespace

std::string google_benchmark(const RunResults& run) {
  Json benchmarks = Json::array();
  for (const CaseResult& result : run.cases) {
    if (!result.timing) continue;
    const Timing& timing = *result.timing;
    std::string name = result.key().label();
    std::ranges::replace(name, ' ', '/');
    for (size_t i = 0; i < timing.samples_ms.size(); ++i) {
      benchmarks.push_back(entry(name, timing, timing.samples_ms[i],
                                 {{"run_type", "iteration"}, {"repetition_index", i}}));
    }
    benchmarks.push_back(entry(name, timing, timing.median_ms,
                               {{"name", name + "_median"},
                                {"run_type", "aggregate"},
                                {"aggregate_name", "median"},
                                {"aggregate_unit", "time"}}));
  }
  if (benchmarks.empty()) throw InputError("Google Benchmark's format needs a case that was timed");
  const RunContext& context = run.context;
  return json_text({{"context",
                     {{"date", context.date},
                      {"executable", "fhegpu"},
                      {"num_cpus", context.threads},
                      {"backend", context.backend},
                      {"device", context.device()}}},
                    {"benchmarks", benchmarks}});
}

}  // namespace fhegpu::io::report
