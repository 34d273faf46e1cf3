// `verify`, `bench` and `noise`, which differ only in their cases and in what they print.

#include <algorithm>

#include "app/backends/registry.hpp"
#include "app/cli/case_list.hpp"
#include "app/cli/console.hpp"
#include "app/cli/sets.hpp"
#include "app/harness/interrupt.hpp"
#include "app/io/junit.hpp"
#include "app/io/output_file.hpp"
#include "app/io/result_file.hpp"
#include "app/model/error.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::cli {
namespace {

std::vector<std::string> sets_to_run(const RunOptions& options) {
  if (!options.params.empty()) return options.params;
  if (options.selection.purpose != Purpose::kVerify) return {"2_2", "2_2-mb4"};
  return {"2_2", "2_2-mb4", "toy", "valid-128"};
}

void check_output_files(const RunOptions& options) {
  if (!options.json.empty() && !options.junit.empty() &&
      io::same_file(options.json, options.junit)) {
    throw InputError("--json and --junit both name " + options.json);
  }
  for (const std::string& file : {options.json, options.junit}) {
    if (!file.empty()) io::require_writable(file);
  }
}

ExitCode verdict(std::span<const CaseResult> results) {
  const auto any = [&](Status status) {
    return std::ranges::count(results, status, &CaseResult::status) > 0;
  };
  if (interrupted()) return ExitCode::kInterrupted;
  if (any(Status::kFail)) return ExitCode::kWrongResult;
  if (std::ranges::any_of(results, &CaseResult::refused) || !any(Status::kPass)) {
    return ExitCode::kBackendFailed;
  }
  return ExitCode::kSuccess;
}

}  // namespace

ExitCode run_cases(RunOptions options) {
  const Purpose purpose = options.selection.purpose;
  const Seed seed = parse_seed(options.backend.seed);
  const io::LoadedSets sets = load_sets(sets_to_run(options));
  check_output_files(options);
  if (purpose == Purpose::kNoise) std::ranges::for_each(sets.sets, warn_about);

  const std::unique_ptr<Backend> backend =
      open_backend(options.backend.name, options.backend.device);
  options.selection.on_gpu = backend->gpu().has_value();
  const std::unique_ptr<Backend> baseline =
      options.selection.on_gpu && !options.no_cpu_baseline ? make_cpu_backend() : nullptr;
  const std::vector<PlannedCase> cases = list_cases(options, sets, *backend, seed);
  const RunContext context = RunContext::now(command_name(purpose), *backend, seed, sets.sets);

  const bool output_is_taken =
      options.json == io::kStandardOutput || options.junit == io::kStandardOutput;
  Console console(output_is_taken ? stderr : stdout, purpose, cases);
  Runner runner(*backend, purpose, seed, baseline.get());
  std::vector<CaseResult> results;
  catch_interrupts();
  console.begin(context);
  for (const PlannedCase& planned : cases) {
    if (interrupted()) break;
    console.starting(planned.id);
    results.push_back(runner.run(planned));
    if (purpose == Purpose::kNoise) {
      ops::add_failure_probability(results, planned.keys->parameters());
    }
    console.finished(results.back());
  }
  console.end(results);

  if (!options.json.empty()) io::write_file(options.json, io::results_json(context, results));
  if (!options.junit.empty()) io::write_file(options.junit, io::results_junit(context, results));
  return verdict(results);
}

}  // namespace fhegpu::cli
