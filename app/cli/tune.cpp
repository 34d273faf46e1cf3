// `fhegpu tune`: finds the fastest configuration for each set and batch size on this GPU, and keeps
// it for later plans. search/tuning.hpp does the timing. This file declares the options, shares out
// the time, and prints the tuning rows, with everything else as comments between them.

#include <set>

#include <nlohmann/json.hpp>

#include "app/cli/options.hpp"
#include "app/cli/process.hpp"
#include "app/cli/sets.hpp"
#include "app/io/json.hpp"
#include "app/io/output_file.hpp"
#include "app/search/tuning.hpp"

namespace fhegpu::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

struct TuneOptions {
  BackendOptions backend;
  std::vector<std::string> params;
  std::string only_set;
  std::string variant;
  std::vector<size_t> batches;
  double time_limit = 120;
  std::string json;
};

/// One set at one batch size.
struct Point {
  const Parameters* set;
  size_t batch;
};

/// Lists the points. Sets whose steps have the same shape share their rows, so only the first of
/// them is tuned. Throws BackendError for a set that nothing can run, before any time is spent.
std::vector<Point> points_of(const TuneOptions& options, std::span<const Parameters> sets,
                             const backends::Planning& planning, size_t multiprocessors) {
  // At these sizes a ciphertext has the whole GPU, a cluster, a multiprocessor, and a share of one.
  const std::vector<size_t> usual{1, std::max<size_t>(1, multiprocessors / 4), multiprocessors,
                                  16 * multiprocessors};
  std::set<std::string> rows;
  std::vector<Point> points;
  for (const Parameters& set : sets) {
    for (const size_t batch : options.batches.empty() ? usual : options.batches) {
      const backends::Ranking ranking = planning.rank(set, options.variant, batch);
      if (rows.insert(planning.row(set, ranking.candidates.front().variant, batch, 0)).second) {
        points.push_back({&set, batch});
      }
    }
  }
  return points;
}

Json json_of(const backends::Planning& planning, const Point& point, const search::Tuned& tuned) {
  Json json{{"op", "pbs"},
            {"params", point.set->name},
            {"batch", point.batch},
            {"configurations", tuned.configurations}};
  if (tuned.winner) {
    json["configuration"] = tuned.trials[*tuned.winner].candidate.configuration;
    json["measured_ms"] = tuned.trials[*tuned.winner].measured_ms;
  }
  for (const search::Trial& trial : tuned.trials) {
    if (std::isinf(trial.measured_ms)) continue;
    Json& entry = json["trials"].emplace_back(Json{{"configuration", trial.candidate.configuration},
                                                   {"predicted_ms", trial.candidate.predicted_ms},
                                                   {"measured_ms", trial.measured_ms}});
    entry["model_ms"] =
        planning.model_terms(*point.set, trial.candidate.configuration, point.batch);
    if (!trial.problem.empty()) entry["reason"] = trial.problem;
  }
  return json;
}

/// Prints what was found at a point, and keeps the winner. Returns the point's exit code.
ExitCode conclude(std::FILE* stream, const backends::Planning& planning, const Point& point,
                  const search::Tuned& tuned) {
  const std::string name = fmt::format("{}, batch {}", io::printable(point.set->name), point.batch);
  for (const search::Trial& trial : tuned.trials) {
    if (trial.problem.empty()) continue;
    spdlog::error("{}: {} {}: {}", name, trial.candidate.configuration,
                  trial.is_wrong ? "is wrong" : "cannot win", trial.problem);
  }
  if (tuned.winner) {
    const search::Trial& winner = tuned.trials[*tuned.winner];
    const std::string row =
        planning.row(*point.set, winner.candidate.configuration, point.batch, winner.measured_ms);
    fmt::print(stream, "# {}: {}, the best of {} timed; the plan took {}\n{}\n", name,
               io::duration_text(winner.measured_ms), tuned.trials.size(),
               io::duration_text(tuned.trials.front().measured_ms), row);
    std::fflush(stream);
    planning.keep(row);
  }
  if (std::ranges::any_of(tuned.trials, &search::Trial::is_wrong)) return ExitCode::kWrongResult;
  return tuned.winner ? ExitCode::kSuccess : ExitCode::kBackendFailed;
}

ExitCode run_tune(const TuneOptions& options) {
  const Clock::time_point end =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(
                         std::chrono::duration<double>(options.time_limit));
  const params::LoadedSets loaded = load_chosen_sets(options.params, options.only_set);
  const Seed seed = parse_seed(options.backend.seed);
  if (!options.json.empty()) io::require_writable(options.json, loaded.files);
  const auto backend =
      backends::open_backend("cuda", options.backend.device, options.backend.plan_for);
  if (options.backend.reproducible) backend->require_reproducible();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the cuda backend has a planner.
  const backends::Planning planning = *backend->planning();
  const backends::GpuDescription gpu = backends::usable_gpu(options.backend.device.value_or(0));
  const std::vector<Point> points = points_of(options, loaded.sets, planning, gpu.multiprocessors);

  // The line of progress stands for the many compilations.
  backends::report_compilations({});
  catch_interrupts();
  std::FILE* const stream = options.json == io::kStandardOutput ? stderr : stdout;
  ExitCode code = ExitCode::kSuccess;
  Json cases = Json::array();
  for (auto point = points.begin(); point != points.end() && !interrupted(); ++point) {
    const Clock::time_point now = Clock::now();
    if (now >= end && point != points.begin()) {
      spdlog::warn("the time limit of {} s leaves {} of {} batches untuned", options.time_limit,
                   points.end() - point, points.size());
      break;
    }
    const auto proceed = [&](size_t trials) {
      show_progress(fmt::format("{}, batch {}: {} timed", point->set->name, point->batch, trials));
      return !interrupted();
    };
    // Each point gets an equal share of the time that is left, less a fifth for the check.
    const search::Tuned tuned =
        search::tune(*backend, planning,
                     {*point->set, options.variant, point->batch, seed,
                      now + (end - now) * 4 / 5 / (points.end() - point), proceed});
    show_progress("");
    cases.push_back(json_of(planning, *point, tuned));
    const ExitCode own =
        reporting_errors([&] { return conclude(stream, planning, *point, tuned); });
    if (own != ExitCode::kSuccess && code != ExitCode::kWrongResult) code = own;
  }
  if (!options.json.empty()) {
    io::write_file(options.json, io::json_text({{"card", gpu.name}, {"cases", cases}}));
  }
  return interrupted() ? ExitCode::kInterrupted : code;
}

}  // namespace

void add_tune_command(CLI::App& app, Action& action) {
  const auto added = add_command(
      app, "tune", "Time a set's kernels on this GPU, and keep the fastest", run_tune, action);
  CLI::App& command = added.first;
  TuneOptions& options = added.second;
  add_sets_options(command, options.params, options.only_set);
  command.get_option("--params")->required();
  add_batch_option(command, options.batches, "Batch sizes; by default four, from 1 to a large one");
  add_time_limit_option(
      command, [&](double seconds) { options.time_limit = seconds; },
      "Stop timing after about this long in all; 120 by default");
  add_planner_options(command, options.backend, options.variant,
                      "Tune this arithmetic, and not the one that plans take by default");
  // A row says that its configuration beat all the others that read the same key, so a kernel
  // cannot be tuned alone.
  command.get_option("--variant")->check(CLI::IsMember({"exact", "integer"}));
  add_device_option(command, options.backend);
  command.add_option("--json", options.json, "Write every trial as JSON; - is standard output")
      ->type_name("FILE");
  set_examples(command,
               {"tune --params my-set.json", "tune --params 2_2 --batch 64,1000 --time-limit 30"});
}

}  // namespace fhegpu::cli
