// Declares the command line with CLI11, parses it, and runs the command that it names. This file
// also turns exceptions into messages and exit codes. `gate`, `compare`, `report`, `search`,
// `plan` and `tune` declare their options in their own files.

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <new>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "app/backends/planning.hpp"
#include "app/cli/options.hpp"
#include "app/cli/process.hpp"
#include "app/harness/run_results.hpp"
#include "app/harness/runner.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::cli {

void set_examples(CLI::App& command, std::initializer_list<std::string_view> examples) {
  std::string text = "Examples:";
  for (const std::string_view example : examples) text += fmt::format("\n  fhegpu {}", example);
  command.footer(text);
}

void add_device_option(CLI::App& command, BackendOptions& options) {
  command
      .add_option_function<int>(
          "--device", [&](int index) { options.device = index; }, "Which GPU")
      ->type_name("INDEX");
}

void add_seed_option(CLI::App& command, BackendOptions& options) {
  command.add_option("--seed", options.seed, "Up to 128 bits, decimal or 0x")
      ->type_name("SEED")
      ->capture_default_str();
}

void add_backend_options(CLI::App& command, BackendOptions& options, const char* backends) {
  command.add_option("--backend", options.name, backends)->type_name("NAME");
  add_device_option(command, options);
  add_seed_option(command, options);
}

void add_sets_options(CLI::App& command, std::vector<std::string>& params, std::string& only_set) {
  command
      .add_option("--params", params,
                  "A built-in set, a TFHE-rs name, a JSON, TOML or Rust file, a TFHE-rs server "
                  "key, a folder, or all; repeatable")
      ->type_name("SET");
  command.add_option("--only", only_set, "Of those sets, only the one of this name")
      ->type_name("NAME");
}

void add_planner_options(CLI::App& command, BackendOptions& options, std::string& variant,
                         const char* variant_help) {
  command
      .add_option("--plan-for", options.plan_for,
                  "Plan as for a card such as l4, or an architecture such as sm_80")
      ->type_name("CARD");
  command.add_option("--variant", variant, variant_help)->type_name("NAME");
  command.add_flag("--reproducible", options.reproducible,
                   "Require the same output words at every batch size");
}

void add_time_limit_option(CLI::App& command, const std::function<void(double)>& store,
                           const char* help) {
  const auto check_and_store = [store](double seconds) {
    constexpr double kLongest = 1e9;
    if (seconds > 0 && seconds <= kLongest) return store(seconds);
    throw InputError(fmt::format("--time-limit {}: expected more than 0 and at most {} seconds",
                                 seconds, kLongest));
  };
  command.add_option_function<double>("--time-limit", check_and_store, help)->type_name("SECONDS");
}

namespace {

constexpr int kLargestLogSize = 36;
constexpr int kMostCircuitBits = 256;
/// The limit of `--bound`. Result files record the bound, and readers of JSON take numbers as
/// doubles, which hold integers exactly up to 2^53.
constexpr Word kLargestBound = Word{1} << 53;

constexpr const char* kExamples = R"(Examples:
  fhegpu verify
  fhegpu bench --params 2_2 --batch 1,32,4096 --json out.json
  fhegpu compare baseline.json out.json

`fhegpu COMMAND --help` has more.

Exit codes: 0 all passed, 1 a wrong result or too much noise, 2 bad usage or input, 3 slower
than the baseline or a case of it missing, 4 the device or backend is absent, failed or cannot
run what was asked, 130 interrupted.)";

std::string version_text() {
  const harness::Build& build = harness::this_build();
  return fmt::format("fhegpu {} (commit {}, {})", build.version,
                     build.commit.empty() ? "unknown" : build.commit,
                     build.cuda.empty() ? "without CUDA" : "CUDA " + build.cuda);
}

Shard parse_shard(const std::string& text) {
  Shard shard;
  const char* const end = text.data() + text.size();
  const auto index = std::from_chars(text.data(), end, shard.index);
  const bool has_slash = index.ec == std::errc{} && *index.ptr == '/';
  const auto count = has_slash ? std::from_chars(index.ptr + 1, end, shard.count) : index;
  if (!has_slash || count.ec != std::errc{} || count.ptr != end || shard.index == 0 ||
      shard.index > shard.count) {
    throw InputError(fmt::format("--shard {}: expected I/N with I from 1 to N, such as 2/4", text));
  }
  return shard;
}

CaseRange parse_case_range(const std::string& text) {
  CaseRange range{};
  const char* const end = text.data() + text.size();
  auto parsed = std::from_chars(text.data(), end, range.first);
  range.last = range.first;
  if (parsed.ec == std::errc{} && *parsed.ptr == '-') {
    parsed = std::from_chars(parsed.ptr + 1, end, range.last);
  }
  if (parsed.ec != std::errc{} || parsed.ptr != end || range.first == 0 ||
      range.first > range.last) {
    throw InputError(fmt::format(
        "--cases {}: expected a line of --list, counted from 1, or a range such as 3-7", text));
  }
  return range;
}

/// Lists the kinds of the operations that `--op` names, or of all if it names none, as in "pbs has
/// a, b; rng has c".
std::string kinds_text(const RunOptions& options) {
  std::vector<std::string> lists;
  for (const harness::Operation* operation : ops::kOperations) {
    const bool is_named = options.ops.empty() || options.names_all_operations() ||
                          std::ranges::count(options.ops, operation->name) > 0;
    if (is_named && !operation->kinds.empty())
      lists.push_back(fmt::format("{} has {}", operation->name, fmt::join(operation->kinds, ", ")));
  }
  return lists.empty() ? "no operation of --op has kinds" : fmt::to_string(fmt::join(lists, "; "));
}

/// Declares the options that select kinds and sizes. `--op` must be declared first, since the
/// message for an unknown `--kind` reads it, and CLI11 stores options in the order of their
/// declaration.
void add_shape_options(CLI::App& command, RunOptions& options) {
  harness::Selection& selection = options.selection;
  const auto refuse_unknown_kind = [&options](const std::string& kind) {
    const bool is_known =
        std::ranges::any_of(ops::kOperations, [&](const harness::Operation* operation) {
          return std::ranges::count(operation->kinds, kind) > 0;
        });
    return is_known ? "" : fmt::format("there is no kind {}; {}", kind, kinds_text(options));
  };
  command.add_option("--kind", selection.kinds, "Kinds: " + kinds_text(options))
      ->delimiter(',')
      ->check(refuse_unknown_kind);
  command
      .add_option("--log-size", selection.log_sizes, "log2 of the length, for bit-reverse and rng")
      ->delimiter(',')
      ->transform(kDecimal)
      ->check(CLI::Range(0, kLargestLogSize));
  command
      .add_option("--element-bytes", selection.element_bytes, "Element sizes; rng takes 4 and 8")
      ->delimiter(',')
      ->check(CLI::IsMember({4, 8, 16, 32, 48}));
  command.add_flag("--in-place", selection.in_place, "Bit-reverse in place");
  command.add_option("--bits", selection.bits, "Widths of a circuit's integers; 64 by default")
      ->delimiter(',')
      ->transform(kDecimal)
      ->check(CLI::Range(1, kMostCircuitBits));
  command.add_option("--bound", selection.bounds, "Bounds of rand-range; 100 by default")
      ->delimiter(',')
      ->transform(kDecimal)
      ->check(CLI::Range(Word{2}, kLargestBound));
  command.add_option("--circuit", selection.netlists, "A netlist in Bristol Fashion or BLIF")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""));
}

void add_timing_options(CLI::App& command, RunOptions& options) {
  command.add_flag("--no-cpu-baseline", options.no_cpu_baseline,
                   "Leave out the speed-up over the CPU");
  command.add_flag_callback(
      "--warm-cache", [&] { options.method.cache = backends::Cache::kWarm; },
      "Time with the GPU's L2 cache as a run leaves it, rather than flushed");
  command.add_flag("--host-to-host", options.method.host_to_host,
                   "Time with the copies of inputs and outputs");
  // `--profile` excludes `--json`, since a result file without times would be accepted as a
  // baseline that no later run could be slower than.
  command
      .add_flag("--profile", options.profile, "Run each case once and time nothing, for a profiler")
      ->excludes("--json")
      ->group(kResultsGroup);
  add_streams_option(command, options.selection.streams,
                     "Run the batch on this many streams at once, with plans made for throughput")
      ->delimiter(',')
      ->excludes("--profile")
      // CUDA reads this variable when it starts, and by default has only 8 queues for all streams.
      ->each(
          [](const std::string&) { setenv(harness::kConnectionsVariable, "32", /*replace=*/0); });
}

/// Declares the options that list, divide, resume and limit a long run.
void add_long_run_options(CLI::App& command, RunOptions& options) {
  command.add_flag("--resume", options.resume, "Keep the cases that the --json file already has")
      ->group(kResultsGroup);
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { options.shard = parse_shard(text); },
          "Run part I of N, counted from 1")
      ->type_name("I/N");
  command.add_flag("--list", options.list, "Show the cases, and run none")->group(kResultsGroup);
  command
      .add_option_function<std::vector<std::string>>(
          "--cases",
          [&](const std::vector<std::string>& ranges) {
            for (const std::string& text : ranges) options.cases.push_back(parse_case_range(text));
          },
          "Run only these lines of --list, in this order, as in 5,1-3")
      ->delimiter(',')
      ->type_name("LIST");
  add_time_limit_option(
      command, [&](double seconds) { options.time_limit = seconds; },
      "End the run when one case takes this long; no limit by default");
}

std::vector<std::string> operation_names(harness::Purpose purpose) {
  std::vector<std::string> names;
  for (const harness::Operation* operation : ops::operations_for(purpose)) {
    names.emplace_back(operation->name);
  }
  return names;
}

void add_run_options(CLI::App& command, harness::Purpose purpose, RunOptions& options) {
  options.selection.purpose = purpose;
  std::vector<std::string> operations = operation_names(purpose);
  operations.emplace_back(kAllOperations);
  add_sets_options(command, options.params, options.only_set);
  command
      .add_option("--keys", options.keys,
                  "Take that one set's keys from a folder of vector files, or of TFHE-rs's "
                  "client_key.bin and server_key.bin")
      ->type_name("DIR");
  command
      .add_option("--op", options.ops,
                  "Operations, or all; by default verify checks all, and bench and noise those on "
                  "the set's own keys")
      ->delimiter(',')
      ->check(CLI::IsMember(operations));
  add_backend_options(command, options.backend,
                      "auto (the default), cuda, cpu, reference, or a plugin's path");
  add_planner_options(command, options.backend, options.variant,
                      "One bootstrap kernel, such as exact, or all; the planner picks by default");
  add_batch_option(command, options.selection.batches, "Batch sizes");
  if (purpose != harness::Purpose::kNoise) add_shape_options(command, options);
  if (purpose == harness::Purpose::kVerify) {
    command.add_flag("--thorough", options.selection.thorough,
                     "Add large batches and buffers, a soak, two threads and a nearly full GPU");
  }

  add_output_options(command, options.files);
  command.add_option("--label", options.label, "A name for this run in comparisons and reports")
      ->type_name("TEXT");
  command.add_option("--dump", options.dump, "Write each failure's inputs and both outputs here")
      ->type_name("DIR");
  add_long_run_options(command, options);
  if (purpose == harness::Purpose::kBench) add_timing_options(command, options);
}

CLI::App& add_run_command(CLI::App& app, harness::Purpose purpose, const char* help,
                          Action& action) {
  const auto [command, options] =
      add_command(app, harness::command_name(purpose), help, run_cases, action);
  add_run_options(command, purpose, options);
  return command;
}

void add_run_commands(CLI::App& app, Action& action) {
  set_examples(
      add_run_command(app, harness::Purpose::kVerify, "Compare kernels with the reference", action),
      {"verify --params my-set.json --op pbs --variant all",
       "verify --backend ./libmine.so --thorough --dump failures/",
       "verify --params all --time-limit 600 --json out.json --resume"});
  set_examples(
      add_run_command(app, harness::Purpose::kBench, "Check kernels, then time them", action),
      {"bench --params 2_2 --params 2_2-mb4 --batch 1,32,4096 --json out.json",
       "bench --backend ./libmine.so --op pbs --host-to-host",
       "bench --op circuit --kind add,transfer --bits 64"});
  set_examples(
      add_run_command(app, harness::Purpose::kNoise,
                      "Measure the noise of each stage, and compare it with theory", action),
      {"noise --params 2_2 --batch 16000",
       "noise --params my-set.json --op keyswitch --json noise.json"});
}

void add_params_command(CLI::App& app, Action& action) {
  const auto [command, options] = add_command(
      app, "params", "List the built-in parameter sets, or show one", show_params, action);
  command.add_option("set", options.set,
                     "A built-in set, a TFHE-rs name, a JSON, TOML or Rust file, a TFHE-rs server "
                     "key, or a folder");
  command.add_option("--only", options.only_set, "Of its sets, only the one of this name")
      ->type_name("NAME");
  command.add_option("--json", options.json, "Write it in TFHE-rs's shape; - is standard output")
      ->type_name("FILE");
  command
      .add_option("--c", options.c_source,
                  "Write it as a C initializer for the library; - is standard output")
      ->type_name("FILE")
      ->excludes("--json");
  set_examples(command,
               {"params", "params 2_2 --json my-set.json", "params my-set.json --c my-set.inc"});
}

void add_vectors_commands(CLI::App& app, Action& action) {
  CLI::App& vectors =
      *app.add_subcommand("vectors", "Work with TFHE-rs's test vectors")->require_subcommand(1);
  set_examples(vectors, {"vectors write vectors/ --params valid-128", "vectors check vectors/"});

  const auto [write, written] =
      add_command(vectors, "write", "Write a folder of test vectors", write_vectors, action);
  write.add_option("dir", written.folder, "The folder")->required();
  write.add_option("--params", written.params, "One parameter set")
      ->type_name("SET")
      ->capture_default_str();
  write.add_flag("--force", written.force, "Replace keys and vectors that have other contents");
  add_backend_options(write, written.backend, "reference (the default) or cuda");
  set_examples(write, {"vectors write vectors/",
                       "vectors write vectors/ --params 2_2 --backend cuda --seed 7"});

  const auto [check, checked] =
      add_command(vectors, "check", "Check another implementation's folder, stage by stage",
                  check_vectors, action);
  check.add_option("dir", checked.folder, "The folder")->required();
  check.add_option("--params", checked.params, "Its parameter set; by default read off the files")
      ->type_name("SET");
  check.add_option("--seed", checked.seed, "The seed of lwe_rand")->type_name("SEED");
  add_output_options(check, checked.files);
  set_examples(check, {"vectors check vectors/",
                       "vectors check vectors/ --params my-set.json --junit vectors.xml"});
}

void add_batch_commands(CLI::App& app, Action& action) {
  CLI::App& batch = *app.add_subcommand("batch", "Check a simulator or an FPGA through files")
                         ->require_subcommand(1);
  set_examples(batch, {"batch write run/ --op external-product --params 2_2", "batch check run/"});

  const auto [write, written] = add_command(
      batch, "write", "Write an operation's inputs and keys in hexadecimal", write_batch, action);
  RunOptions& selection = written.selection;
  write.add_option("dir", written.folder, "The folder")->required();
  write.add_option("--op", selection.ops, "The operation")
      ->required()
      ->allow_extra_args(false)
      ->check(CLI::IsMember(operation_names(harness::Purpose::kVerify)));
  add_sets_options(write, selection.params, selection.only_set);
  write.get_option("--params")->description("One parameter set; toy by default");
  add_batch_option(write, selection.selection.batches, "The batch size; 16 by default");
  add_shape_options(write, selection);
  add_seed_option(write, selection.backend);
  write
      .add_option("--conventions", written.conventions,
                  "A JSON file with the design's conventions, such as its precision_bits")
      ->type_name("FILE");
  write.add_flag("--force", written.force, "Replace a batch that the folder has");
  set_examples(write, {"batch write run/ --op poly-product --params 2_2",
                       "batch write run/ --op pbs --batch 256 --conventions design.json"});

  const auto [check, checked] = add_command(
      batch, "check", "Judge the outputs for such a folder as verify would", check_batch, action);
  check.add_option("dir", checked.folder, "The folder")->required();
  check
      .add_option("--outputs", checked.outputs, "The outputs; by default the folder's outputs.hex")
      ->type_name("FILE");
  add_output_options(check, checked.files);
  set_examples(check, {"batch check run/", "batch check run/ --outputs fpga.hex --junit run.xml"});
}

void add_devices_command(CLI::App& app, Action& action) {
  const auto [command, json] =
      add_command(app, "devices", "List the GPUs and their limits", show_devices, action);
  command.add_option("--json", json, "Write them as JSON; - is standard output")->type_name("FILE");
  set_examples(command, {"devices", "devices --json -"});
}

}  // namespace

RunOptions parse_run_options(harness::Purpose purpose, const std::vector<std::string>& arguments) {
  CLI::App command;
  RunOptions options;
  add_run_options(command, purpose, options);
  try {
    // CLI11 expects a vector of arguments in reverse order.
    command.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  return options;
}

std::variant<Action, ExitCode> parse_command_line(int argc, const char* const* argv) {
  CLI::App app("Checks TFHE kernels against an exact reference, and times them.", "fhegpu");
  app.set_version_flag("--version", version_text());
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  Action action;
  add_run_commands(app, action);
  add_gate_command(app, action);
  add_compare_command(app, action);
  add_report_command(app, action);
  add_params_command(app, action);
  add_search_command(app, action);
  add_plan_command(app, action);
  add_tune_command(app, action);
  add_vectors_commands(app, action);
  add_batch_commands(app, action);
  add_devices_command(app, action);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return ExitCode::kSuccess;
    if (Action report = gate_after_usage_error(app, error.what())) return report;
    return ExitCode::kBadInput;
  }
  if (action) return action;
  std::cerr << app.help();
  return ExitCode::kBadInput;
}

ExitCode reporting_errors(const std::function<ExitCode()>& command) {
  try {
    return command();
  } catch (const InputError& error) {
    spdlog::error("{}", error.what());
    return ExitCode::kBadInput;
  } catch (const std::bad_alloc&) {
    spdlog::error("too little host memory");
  } catch (const std::system_error& error) {
    // fmt throws std::system_error when a write fails. If the stream was standard output, no
    // message is logged here, since finish_standard_output() deals with that failure.
    if (std::ferror(stdout) != 0) return ExitCode::kBadInput;
    spdlog::error("{}", error.what());
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
  return ExitCode::kBackendFailed;
}

ExitCode run_command_line(int argc, const char* const* argv) {
  occupy_closed_streams();
  spdlog::set_default_logger(spdlog::stderr_logger_mt("fhegpu"));
  spdlog::set_pattern("fhegpu: %l: %v");
  backends::report_compilations(
      [](std::string_view kernel) { spdlog::info("compiling {}", kernel); });
  return finish_standard_output(reporting_errors([&] {
    const std::variant<Action, ExitCode> parsed = parse_command_line(argc, argv);
    const Action* const action = std::get_if<Action>(&parsed);
    return action != nullptr ? (*action)() : std::get<ExitCode>(parsed);
  }));
}

}  // namespace fhegpu::cli
