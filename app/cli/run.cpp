// `verify`, `bench` and `noise`, which differ only in their cases and in what they print. A run
// loads the parameter sets, opens the backend, lists the cases, gives each to harness::Runner, and
// writes the results. With a plugin or a time limit, all of that happens in a child process (see
// supervisor.hpp), so that a crash or a hang loses no finished result.

#include <algorithm>
#include <csignal>
#include <set>

#include "app/backends/backend.hpp"
#include "app/cli/case_list.hpp"
#include "app/cli/console.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/process.hpp"
#include "app/cli/replay.hpp"
#include "app/cli/sets.hpp"
#include "app/cli/supervisor.hpp"
#include "app/harness/secrecy.hpp"
#include "app/io/output_file.hpp"
#include "app/ops/operations.hpp"
#include "app/params/server_key.hpp"
#include "app/results/dump.hpp"
#include "app/results/journal.hpp"
#include "app/results/result_file.hpp"
#include "app/vectors/own_keys.hpp"
#include "app/vectors/tfhe_rs_keys.hpp"

namespace fhegpu::cli {
namespace {

/// Loads the sets of `--params`. If `--keys` has TFHE-rs's keys, `--params` is by default the
/// server key among them, and that set gets its noise from the client key.
params::LoadedSets load_named_sets(RunOptions& options) {
  const std::filesystem::path folder = options.keys;
  if (folder.empty() || !vectors::holds_tfhe_rs_keys(folder))
    return load_sets(options.params, options.only_set);
  const std::string server_key = folder / vectors::kServerKeyFile;
  if (options.params.empty()) options.params = {server_key};
  std::error_code absent;
  const bool names_the_key = options.params == std::vector{server_key} ||
                             (options.params.size() == 1 &&
                              std::filesystem::equivalent(options.params[0], server_key, absent));
  if (!names_the_key) return load_sets(options.params, options.only_set);
  return with_warnings_logged(
      params::read_server_key(options.params[0], folder / vectors::kClientKeyFile));
}

/// Returns the one set that the keys of `--keys` are for. Throws InputError unless there is exactly
/// one.
Parameters set_of_own_keys(const RunOptions& options, std::vector<Parameters> sets) {
  if (!options.only_set.empty()) {
    std::erase_if(sets, [&](const Parameters& set) { return set.name != options.only_set; });
  }
  if (sets.size() != 1) {
    throw InputError(fmt::format(
        "--keys {}: name their one set with --params, since key files state no noise or encoding",
        options.keys));
  }
  return sets[0];
}

/// One run of `verify`, `bench` or `noise`, from opening the backend to closing it.
class Sweep {
 public:
  /// Opens the backend and lists the cases. If `journal` is not null, each case is recorded in it
  /// before and after it runs. The timer runs whenever the backend could hang: while it opens, in
  /// each case, and while it closes.
  Sweep(RunOptions options, results::Journal* journal, WorkTimer& timer)
      : options_(std::move(options)),
        purpose_(options_.selection.purpose),
        journal_(journal),
        timer_(timer),
        replays_(options_) {
    timer_.start();
    const Seed seed = parse_seed(options_.backend.seed);
    if (!options_.keys.empty()) harness::forbid_core_files();
    params::LoadedSets sets = load_named_sets(options_);
    std::vector<std::string> inputs = sets.files;
    std::optional<Parameters> own_set;
    if (!options_.keys.empty()) {
      own_set = set_of_own_keys(options_, sets.sets);
      std::ranges::copy(vectors::own_key_files(options_.keys), std::back_inserter(inputs));
    }
    prepare_outputs(std::move(inputs));

    open_backend();
    timer_.stop();
    if (options_.backend.reproducible) backend_->require_reproducible();
    if (options_.params.empty()) sets = load_sets(default_sets(options_, *backend_));
    keep_sets_for(*backend_, options_.only_set, sets);
    for (const Parameters& set : sets.sets) {
      // A plugin's conventions can make a set usable that would fail under TFHE-rs's. A set that
      // declares its failure probability does so for its own conventions.
      const Parameters judged = set.log2_p_fail ? set : backend_->conventions().applied_to(set);
      (purpose_ == harness::Purpose::kNoise ? warn_about : warn_about_failures)(judged);
    }
    if (own_set) {
      const Declarations declared = backend_->conventions().declared;
      if (declared.small_key_block > 1)
        throw Unsupported("--keys has binary keys, and the plugin declares small_secret_block");
      if (declared.shared_secret)
        throw Unsupported("--keys has independent keys, and the plugin declares shared_secret");
      own_ = vectors::load_own_keys(options_.keys, backend_->conventions().applied_to(*own_set),
                                    backend_->traits());
    }
    options_.selection.on_gpu = backend_->gpu().has_value();
    if (!options_.selection.on_gpu && options_.method != backends::TimingMethod{}) {
      throw InputError("--warm-cache and --host-to-host are for a backend on a GPU");
    }
    CaseList list = list_cases(options_, sets, *backend_, seed, own_.keys);
    cases_ = std::move(list.cases);
    run_.context =
        harness::RunContext::now(harness::command_name(purpose_), *backend_, seed, sets.sets);
    run_.context.method = options_.method;
    run_.context.label = options_.label;
    run_.context.keys_digest = own_.digest;
    run_.context.sweep_digest = list.sweep_digest;
    if (const auto [index, count] = options_.shard; count > 1) {
      run_.context.shard = fmt::format("{}/{}", index, count);
    }
    run_.context.unfinished = cases_.size();
    if (options_.resume) resume();
  }

  ~Sweep() { timer_.start(); }

  ExitCode run() {
    if (options_.list) {
      Console(stdout, purpose_, keys()).list();
      return ExitCode::kSuccess;
    }
    if (!dump_folder_.empty()) {
      io::create_folder(dump_folder_, own_.keys ? io::Access::kPrivateIfNew : io::Access::kUsual);
    }
    catch_interrupts();
    if (journal_ != nullptr) journal_->begin_run(run_);

    // Whatever error stops the cases, those that finished are written.
    const ExitCode outcome = reporting_errors([&] { return run_all(); });
    const ExitCode code = reporting_errors([&] {
      write_results(options_.files, run_);
      return outcome;
    });
    if (journal_ != nullptr) journal_->end_run();
    return unless_a_case_failed(run_.cases, code);
  }

 private:
  /// A plugin's cases follow from what it declares, so `--list` needs neither its state nor a GPU.
  /// `--resume` does need the device, to compare it with the earlier run's.
  void open_backend() {
    const auto& chosen = options_.backend;
    const bool only_lists = options_.list && !options_.resume && chosen.plan_for.empty();
    backend_ = only_lists && backends::names_a_plugin(chosen.name)
                   ? backends::describe_plugin(chosen.name, chosen.device)
                   : backends::open_backend(chosen.name, chosen.device, chosen.plan_for);
  }

  /// Refuses outputs that are inputs, and fixes every path before a plugin can change directory.
  void prepare_outputs(std::vector<std::string> inputs) {
    if (backends::names_a_plugin(options_.backend.name)) inputs.push_back(options_.backend.name);
    check_output_files(options_.files, inputs);
    check_dump_folder(options_.dump, options_.files);
    options_.files = with_absolute_paths(options_.files);
    if (options_.dump.empty()) return;
    dump_folder_ = std::filesystem::absolute(options_.dump);
    for (const std::string& input : inputs) inputs_.push_back(std::filesystem::absolute(input));
  }

  ExitCode run_all() {
    const std::unique_ptr<backends::Backend> baseline =
        options_.selection.on_gpu && !options_.no_cpu_baseline ? backends::make_cpu_backend()
                                                               : nullptr;
    const auto runner_with = [&](Seed seed) {
      const auto record_failure = [&](const harness::CaseResult& failed) {
        if (journal_ != nullptr)
          journal_->record(own_.keys ? harness::without_key_material(failed) : failed);
      };
      return harness::Runner(*backend_,
                             {.purpose = purpose_,
                              .seed = seed,
                              .method = options_.method,
                              .profile = options_.profile,
                              .keep_arrays = !options_.dump.empty(),
                              .on_failure = record_failure},
                             baseline.get());
    };
    // A case that uses no keys is replayed without `--keys`, so it keeps the run's own seed.
    const Seed seed = run_.context.seed;
    harness::Runner runner = runner_with(seed);
    harness::Runner runner_for_own_keys =
        runner_with(own_.keys ? own_.seed_of_inputs(harness::command_name(purpose_), seed) : seed);
    std::FILE* const table = table_stream(options_.files);
    Console console(table, purpose_, keys());
    Checkpoints checkpoints(options_.files.json);

    console.begin(run_.context);
    for (const harness::CaseResult& kept : run_.cases) {
      if (kept.status == harness::Status::kFail) console.finished(kept);
    }
    for (const ListedCase& listed : cases_) {
      if (interrupted() || has_lost_its_reader(table)) break;
      console.starting(listed.planned.id);
      const harness::CaseResult& result =
          run_case(runs_on_own_keys(listed.planned) ? runner_for_own_keys : runner, listed);
      console.finished(result);
      checkpoints.offer(run_);
      if (result.status != harness::Status::kPass && !backend_->device().works()) {
        spdlog::error("the GPU cannot go on after that fault; --resume runs the other cases");
        break;
      }
    }
    console.end(run_);
    if (interrupted()) return ExitCode::kInterrupted;
    return has_lost_its_reader(table) ? ExitCode::kBrokenPipe : exit_code_of(run_.cases);
  }

  [[nodiscard]] harness::CaseKey key_of(const ListedCase& listed) const {
    return {purpose_, listed.planned.id, listed.planned.variant};
  }

  [[nodiscard]] std::vector<harness::CaseKey> keys() const {
    std::vector<harness::CaseKey> all;
    all.reserve(cases_.size());
    for (const ListedCase& listed : cases_) all.push_back(key_of(listed));
    return all;
  }

  /// Implements `--resume`. It keeps the results in the JSON file, except for the cases that the
  /// backend crashed in or refused, which run again. The run continues after the last case in the
  /// file and then wraps around, so that a case that crashes or hangs does not hold up the rest.
  void resume() {
    const std::string& file = options_.files.json;
    if (file.empty() || io::is_stream(file)) {
      throw InputError("--resume needs --json with the file to go on from");
    }
    if (!std::filesystem::exists(file)) return;
    harness::RunResults earlier = results::read_results(file);
    auto cause = harness::why_not_one_run(earlier.context, run_.context);
    if (!cause) cause = harness::why_other_companions(earlier.cases, earlier.context, run_.context);
    if (cause) throw InputError(fmt::format("this run cannot go on from {}: {}", file, *cause));
    if (!run_.context.shard.empty() && earlier.context.shard != run_.context.shard) {
      throw InputError(fmt::format("this run cannot go on from {}: that is not shard {}", file,
                                   run_.context.shard));
    }
    harness::add_sets(run_.context, earlier.context.sets);

    if (!earlier.cases.empty()) {
      const auto last = std::ranges::find(cases_, earlier.cases.back().key(),
                                          [&](const ListedCase& c) { return key_of(c); });
      if (last != cases_.end()) std::ranges::rotate(cases_, std::next(last));
    }

    const std::vector<harness::CaseKey> wanted = keys();
    const std::set<harness::CaseKey> planned(wanted.begin(), wanted.end());
    std::set<harness::CaseKey> done;
    for (harness::CaseResult& result : earlier.cases) {
      if (result.refused && planned.contains(result.key())) continue;
      done.insert(result.key());
      run_.cases.push_back(std::move(result));
    }
    std::erase_if(cases_, [&](const ListedCase& c) { return done.contains(key_of(c)); });
    // Fewer options may select only some of the cases that the earlier run left.
    const size_t retried = earlier.cases.size() - run_.cases.size();
    run_.context.unfinished = std::max(cases_.size(), earlier.context.unfinished + retried);
    spdlog::info("kept {} cases of {}; {} are left", run_.cases.size(), file, cases_.size());
  }

  /// Returns whether the case uses the user's keys from `--keys`. `keygen` does not: it takes only
  /// their parameter set, and makes keys from the seed.
  [[nodiscard]] bool runs_on_own_keys(const harness::PlannedCase& planned) const {
    return own_.keys && planned.keys && planned.operation != &ops::kKeygen;
  }

  /// Runs the case. Everything that is printed or written about it comes from this result, so this
  /// is where key material is removed if the keys are the user's.
  harness::CaseResult result_of(harness::Runner& runner,
                                const harness::PlannedCase& planned) const {
    if (!runs_on_own_keys(planned)) return runner.run(planned);
    if (planned.operation->companion_key_bytes == nullptr) {
      return harness::without_key_material(runner.run(planned));
    }
    harness::CaseResult skipped = runner.blank_result(planned);
    skipped.reason = "--keys takes no keys for compression or squashing";
    skipped.refused = planned.asked_for;
    if (skipped.refused) skipped.replay = planned.replay;
    return skipped;
  }

  const harness::CaseResult& run_case(harness::Runner& runner, const ListedCase& listed) {
    const auto& [planned, position] = listed;
    replays_.add_to_history(position);
    if (journal_ != nullptr) {
      harness::CaseResult blank = runner.blank_result(planned);
      blank.replay = planned.replay;
      journal_->start_case(blank, position);
    }
    timer_.start();
    harness::CaseResult& result = run_.cases.emplace_back(result_of(runner, planned));
    timer_.stop();
    --run_.context.unfinished;
    if (purpose_ == harness::Purpose::kNoise) {
      ops::add_failure_probability(run_.cases, planned.keys->parameters());
    }
    if (!result.replay.empty()) {
      // The result is recorded first, since choosing the replay takes a while, in which the process
      // may be killed.
      if (journal_ != nullptr) journal_->record(result);
      result.replay = interrupted() ? replays_.with_history(result) : replays_.shortest(result);
    }
    if (result.diff && !dump_folder_.empty()) dump(planned, result, *result.diff);
    if (journal_ != nullptr) journal_->finish_case(result);
    return result;
  }

  /// Writes a failure's arrays for `--dump`. If that fails, as on a full disk, the result gets a
  /// note and the run goes on.
  void dump(const harness::PlannedCase& planned, harness::CaseResult& result,
            harness::Diff& diff) const {
    if (const auto cause = runs_on_own_keys(planned)
                               ? harness::why_ciphertexts_are_unsafe(*own_.keys)
                               : std::nullopt) {
      result.notes.push_back(fmt::format("the dump has no arrays, since {}", *cause));
      diff.arrays.clear();
    }
    try {
      const std::filesystem::path folder =
          results::write_dump(dump_folder_, result, diff, inputs_,
                              own_.keys ? io::Access::kPrivate : io::Access::kUsual);
      result.notes.push_back("dumped to " + (options_.dump / folder.filename()).string());
    } catch (const InputError& error) {
      result.notes.push_back(fmt::format("not dumped: {}", error.what()));
    }
    diff.arrays.clear();
  }

  RunOptions options_;
  harness::Purpose purpose_;
  results::Journal* journal_;
  WorkTimer& timer_;
  Replays replays_;
  std::filesystem::path dump_folder_;
  std::vector<std::string> inputs_;  ///< The files that a dump must not replace.
  vectors::OwnKeys own_;             ///< The user's keys; empty without `--keys`.
  std::unique_ptr<backends::Backend> backend_;
  std::vector<ListedCase> cases_;
  harness::RunResults run_{};
};

}  // namespace

ExitCode run_cases(const RunOptions& options) {
  // The result files must be written even if the table's reader closes its pipe, as `head` does.
  std::signal(SIGPIPE, SIG_IGN);
  if (!backends::names_a_plugin(options.backend.name) && !options.time_limit) {
    // Profilers and debuggers are easiest to use on a single process.
    WorkTimer unwatched;
    return Sweep(options, nullptr, unwatched).run();
  }
  results::Journal journal;
  const Ending ending = supervise(options.time_limit, [&](WorkTimer& timer) {
    // Whatever a plugin prints must not land among results that go to standard output.
    if (table_stream(options.files) != stdout) io::reserve_standard_output();
    return Sweep(options, &journal, timer).run();
  });
  return ending.cause == Ending::Cause::kReturned ? ending.code : salvage(options, journal, ending);
}

}  // namespace fhegpu::cli
