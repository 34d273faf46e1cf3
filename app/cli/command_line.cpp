#include <new>

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "app/cli/commands.hpp"
#include "app/harness/run_context.hpp"
#include "app/model/error.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::cli {
namespace {

constexpr size_t kLargestBatch = size_t{1} << 20;
constexpr int kLargestLogSize = 36;

constexpr const char* kExamples = R"(Examples:
  fhegpu verify
  fhegpu verify --params my-set.json --op pbs --variant all
  fhegpu bench --params 2_2 --params 2_2-mb4 --batch 1,32,4096 --json out.json
  fhegpu noise --params 2_2 --batch 16000
  fhegpu params 2_2
  fhegpu vectors write vectors/ --params valid-128

Exit codes: 0 all passed, 1 a wrong result, 2 bad usage or input, 4 the device or backend
is absent, failed or cannot run what was asked, 130 interrupted.)";

/// Without this, 010 would be read as octal.
const CLI::Validator kDecimal(
    [](std::string& text) {
      text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
      return text.find_first_not_of("0123456789") == std::string::npos
                 ? ""
                 : "expected a whole decimal number";
    },
    "");

void add_backend_options(CLI::App& command, BackendOptions& options, const char* backends) {
  command.add_option("--backend", options.name, backends)->type_name("NAME");
  command
      .add_option_function<int>(
          "--device", [&](int index) { options.device = index; }, "Which GPU")
      ->type_name("INDEX");
  command.add_option("--seed", options.seed, "Up to 128 bits, decimal or 0x")
      ->type_name("SEED")
      ->capture_default_str();
}

void add_run_options(CLI::App& command, Purpose purpose, RunOptions& options) {
  std::vector<std::string> operations;
  std::vector<std::string> kinds;
  for (const Operation* operation : ops::operations_for(purpose)) {
    operations.emplace_back(operation->name);
    kinds.insert(kinds.end(), operation->kinds.begin(), operation->kinds.end());
  }
  Selection& selection = options.selection;
  command
      .add_option("--params", options.params,
                  "A built-in set, a TFHE-rs name, a JSON file or folder, or all; repeatable")
      ->type_name("SET");
  command.add_option("--only", options.only_set, "Of those sets, only the one of this name")
      ->type_name("NAME");
  command.add_option("--op", options.ops, "Operations; all by default")
      ->delimiter(',')
      ->check(CLI::IsMember(operations));
  add_backend_options(command, options.backend, "auto (the default), cuda, cpu or reference");
  command
      .add_option("--variant", options.variant,
                  "One bootstrap kernel, such as exact, or all; the planner picks by default")
      ->type_name("NAME");
  command.add_option("--batch", selection.batches, "Batch sizes")
      ->delimiter(',')
      ->transform(kDecimal)
      ->check(CLI::Range(size_t{1}, kLargestBatch));
  command.add_option("--json", options.json, "Write results as JSON; - is standard output")
      ->type_name("FILE");
  command.add_option("--junit", options.junit, "Write results as JUnit XML; - is standard output")
      ->type_name("FILE");
  command.callback([&selection, purpose] { selection.purpose = purpose; });
  if (purpose == Purpose::kNoise) return;

  command.add_option("--kind", selection.kinds, "Kinds of rand and rng")
      ->delimiter(',')
      ->check(CLI::IsMember(kinds));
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
}

ExitCode parse_and_run(int argc, const char* const* argv) {
  CLI::App app("Checks TFHE kernels against an exact reference, and times them.", "fhegpu");
  app.set_version_flag("--version", std::string("fhegpu ") + fhegpu_version());
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  RunOptions run;
  CLI::App* verify = app.add_subcommand("verify", "Compare kernels with the reference");
  CLI::App* bench = app.add_subcommand("bench", "Check kernels, then time them");
  CLI::App* noise =
      app.add_subcommand("noise", "Measure the noise of each stage, and compare it with theory");
  add_run_options(*verify, Purpose::kVerify, run);
  add_run_options(*bench, Purpose::kBench, run);
  add_run_options(*noise, Purpose::kNoise, run);
  bench->add_flag("--no-cpu-baseline", run.no_cpu_baseline, "Leave out the speed-up over the CPU");

  ParamsOptions shown;
  CLI::App* params = app.add_subcommand("params", "List the built-in parameter sets, or show one");
  params->add_option("set", shown.set, "A built-in set, a TFHE-rs name, or a JSON file or folder");
  params->add_option("--json", shown.json, "Write it in TFHE-rs's shape; - is standard output")
      ->type_name("FILE");

  VectorsOptions vectors;
  CLI::App* write = app.add_subcommand("vectors", "Work with TFHE-rs's test vectors")
                        ->require_subcommand(1)
                        ->add_subcommand("write", "Write a folder of test vectors");
  write->add_option("dir", vectors.folder, "The folder")->required();
  write->add_option("--params", vectors.params, "One parameter set")
      ->type_name("SET")
      ->capture_default_str();
  add_backend_options(*write, vectors.backend, "reference (the default) or cuda");

  std::string devices_json;
  CLI::App* devices = app.add_subcommand("devices", "List the GPUs and their limits");
  devices->add_option("--json", devices_json, "Write them as JSON; - is standard output")
      ->type_name("FILE");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::kSuccess : ExitCode::kBadInput;
  }
  if (verify->parsed() || bench->parsed() || noise->parsed()) return run_cases(run);
  if (params->parsed()) return show_params(shown);
  if (write->parsed()) return write_vectors(vectors);
  if (devices->parsed()) return show_devices(devices_json);
  std::cerr << app.help();
  return ExitCode::kBadInput;
}

}  // namespace

ExitCode run_command_line(int argc, const char* const* argv) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("fhegpu"));
  spdlog::set_pattern("fhegpu: %l: %v");
  try {
    return parse_and_run(argc, argv);
  } catch (const InputError& error) {
    spdlog::error("{}", error.what());
    return ExitCode::kBadInput;
  } catch (const std::bad_alloc&) {
    spdlog::error("too little host memory");
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
  return ExitCode::kBackendFailed;
}

}  // namespace fhegpu::cli
