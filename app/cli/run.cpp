// `verify`, `bench` and `noise`, which differ only in their cases and in what they print.

#include <algorithm>
#include <set>

#include "app/backends/registry.hpp"
#include "app/cli/case_list.hpp"
#include "app/cli/console.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/sets.hpp"
#include "app/cli/supervisor.hpp"
#include "app/harness/interrupt.hpp"
#include "app/io/dump.hpp"
#include "app/io/journal.hpp"
#include "app/io/output_file.hpp"
#include "app/io/result_reader.hpp"
#include "app/io/text.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::cli {
namespace {

std::vector<std::string> sets_to_run(const RunOptions& options) {
  if (!options.params.empty()) return options.params;
  if (options.selection.purpose != Purpose::kVerify) return {"2_2", "2_2-mb4"};
  return {"2_2", "2_2-mb4", "toy", "valid-128"};
}

/// One run of a command on an open backend.
class Sweep {
 public:
  /// A journal, if there is one, hears of each case before and after it runs.
  Sweep(RunOptions options, io::Journal* journal)
      : options_(std::move(options)), purpose_(options_.selection.purpose), journal_(journal) {
    const Seed seed = parse_seed(options_.backend.seed);
    const io::LoadedSets sets = load_sets(sets_to_run(options_));
    check_output_files(options_.files, options_.params);
    if (purpose_ == Purpose::kNoise) std::ranges::for_each(sets.sets, warn_about);

    backend_ = open_backend(options_.backend.name, options_.backend.device);
    options_.selection.on_gpu = backend_->gpu().has_value();
    if (!options_.selection.on_gpu && options_.method != TimingMethod{}) {
      throw InputError("--warm-cache and --host-to-host are for a backend on a GPU");
    }
    cases_ = list_cases(options_, sets, *backend_, seed);
    run_.context = RunContext::now(command_name(purpose_), *backend_, seed, sets.sets);
    run_.context.method = options_.method;
    if (const auto [index, count] = options_.shard; count > 1) {
      run_.context.shard = fmt::format("{}/{}", index, count);
    }
    if (options_.resume) resume();
    run_.context.unfinished = cases_.size();
  }

  ExitCode run() {
    if (options_.list) {
      Console(stdout, purpose_, keys()).list();
      return ExitCode::kSuccess;
    }
    if (!options_.dump.empty()) io::create_folder(options_.dump);
    const std::unique_ptr<Backend> baseline =
        options_.selection.on_gpu && !options_.no_cpu_baseline ? make_cpu_backend() : nullptr;
    Runner runner(*backend_,
                  {.purpose = purpose_,
                   .seed = run_.context.seed,
                   .method = options_.method,
                   .profile = options_.profile,
                   .keep_evidence = !options_.dump.empty()},
                  baseline.get());
    Console console(table_stream(options_.files), purpose_, keys());
    Checkpoints checkpoints(options_.files.json);

    catch_interrupts();
    if (journal_ != nullptr) journal_->begin(run_);
    console.begin(run_.context);
    for (const CaseResult& kept : run_.cases) {
      if (kept.status == Status::kFail) console.finished(kept);
    }
    for (const PlannedCase& planned : cases_) {
      if (interrupted()) break;
      console.starting(planned.id);
      console.finished(run_case(runner, planned));
      checkpoints.offer(run_);
      if (run_.cases.back().refused && !backend_->device().works()) {
        spdlog::error("the GPU cannot go on after that fault; --resume runs the other cases");
        break;
      }
    }
    console.end(run_);
    write_results(options_.files, run_);
    return interrupted() ? ExitCode::kInterrupted : exit_code_of(run_.cases);
  }

 private:
  [[nodiscard]] CaseKey key_of(const PlannedCase& planned) const {
    return {purpose_, planned.id, planned.variant};
  }

  [[nodiscard]] std::vector<CaseKey> keys() const {
    std::vector<CaseKey> all;
    all.reserve(cases_.size());
    for (const PlannedCase& planned : cases_) all.push_back(key_of(planned));
    return all;
  }

  /// Keeps what the JSON file holds, but tries again the cases that the backend failed on. It goes
  /// on behind the last case that ran, so that one that crashes does not hold up the rest.
  void resume() {
    const std::string& file = options_.files.json;
    if (file.empty() || io::is_stream(file)) {
      throw InputError("--resume needs --json with the file to go on from");
    }
    if (!std::filesystem::exists(file)) return;
    RunResults earlier = io::read_results(file);
    if (const auto cause = why_not_one_run(earlier.context, run_.context)) {
      throw InputError(fmt::format("this run cannot go on from {}: {}", file, *cause));
    }
    if (!run_.context.shard.empty() && earlier.context.shard != run_.context.shard) {
      throw InputError(fmt::format("this run cannot go on from {}: that is not shard {}", file,
                                   run_.context.shard));
    }
    add_sets(run_.context, earlier.context.sets);

    if (!earlier.cases.empty()) {
      const auto last = std::ranges::find(cases_, earlier.cases.back().key(),
                                          [&](const PlannedCase& c) { return key_of(c); });
      if (last != cases_.end()) std::ranges::rotate(cases_, std::next(last));
    }

    const std::vector<CaseKey> wanted = keys();
    const std::set<CaseKey> planned(wanted.begin(), wanted.end());
    std::set<CaseKey> done;
    for (CaseResult& result : earlier.cases) {
      if (result.refused && planned.contains(result.key())) continue;
      done.insert(result.key());
      run_.cases.push_back(std::move(result));
    }
    std::erase_if(cases_, [&](const PlannedCase& c) { return done.contains(key_of(c)); });
    spdlog::info("kept {} cases of {}; {} are left", run_.cases.size(), file, cases_.size());
  }

  const CaseResult& run_case(Runner& runner, const PlannedCase& planned) {
    if (journal_ != nullptr) {
      CaseResult unfinished = runner.blank_result(planned);
      unfinished.refused = true;
      unfinished.replay = planned.replay;
      journal_->record(unfinished);
    }
    CaseResult& result = run_.cases.emplace_back(runner.run(planned));
    --run_.context.unfinished;
    if (purpose_ == Purpose::kNoise) {
      ops::add_failure_probability(run_.cases, planned.keys->parameters());
    }
    if (result.diff && !options_.dump.empty()) dump(result, *result.diff);
    if (journal_ != nullptr) journal_->record(result);
    return result;
  }

  /// A full disk costs the dump, and not the run.
  void dump(CaseResult& result, Diff& diff) const {
    try {
      result.notes.push_back("dumped to " + io::write_dump(options_.dump, result, diff).string());
    } catch (const InputError& error) {
      result.notes.push_back(fmt::format("not dumped: {}", error.what()));
    }
    diff.evidence.clear();
  }

  RunOptions options_;
  Purpose purpose_;
  io::Journal* journal_;
  std::unique_ptr<Backend> backend_;
  std::vector<PlannedCase> cases_;
  RunResults run_{};
};

/// Writes the results of a run whose process died.
ExitCode salvage(const RunOptions& options, const io::Journal& journal, const Ending& ending) {
  std::optional<RunResults> run = journal.read();
  const bool in_a_case =
      run && !run->cases.empty() && run->cases.back().refused && run->cases.back().reason.empty();
  if (ending.interrupted) {
    if (in_a_case) {
      run->cases.pop_back();
      ++run->context.unfinished;
    }
  } else if (in_a_case) {
    CaseResult& last = run->cases.back();
    last.reason = "the plugin " + ending.accident;
    spdlog::error("{}: {} in {}\nreplay: {}", options.backend.name, last.reason,
                  io::printable(last.key().label()), io::printable(last.replay));
  } else {
    spdlog::error("{}: the plugin {} while it was {}", options.backend.name, ending.accident,
                  run ? "being closed" : "being loaded or opened");
  }
  if (run) {
    write_results(options.files, *run);
    spdlog::info("so far {}, and {} not run", io::tally_text(run->cases), run->context.unfinished);
  }
  return ending.interrupted ? ExitCode::kInterrupted : ExitCode::kBackendFailed;
}

}  // namespace

ExitCode run_cases(const RunOptions& options) {
  if (!names_a_plugin(options.backend.name)) return Sweep(options, nullptr).run();
  io::Journal journal;
  const Ending ending = supervise([&] {
    // Or whatever the plugin prints would land in the results.
    if (table_stream(options.files) != stdout) io::reserve_standard_output();
    return Sweep(options, &journal).run();
  });
  return ending.code ? *ending.code : salvage(options, journal, ending);
}

}  // namespace fhegpu::cli
