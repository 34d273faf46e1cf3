#pragma once

// The entry point of the command line, with the exit codes, and the options and functions of most
// commands. Parsing fills in a command's options and yields an Action, which runs the command.
// docs/reference/commands.md describes the commands for users.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "app/harness/operation.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::cli {

/// The exit status of the process. Scripts and CI depend on these numbers.
enum class ExitCode : std::uint8_t {
  kSuccess = 0,
  kWrongResult = 1,
  kBadInput = 2,
  kRegression = 3,
  kBackendFailed = 4,
  kInterrupted = 130,
  kBrokenPipe = 141,  ///< What a shell reports for a process that SIGPIPE ended.
};

/// The options that choose and open a backend. `plan_for` names a card or an architecture, to
/// whose features the planners are limited.
struct BackendOptions {
  std::string name = "auto";
  std::optional<int> device;
  std::string seed = seed_text(kDefaultSeed);
  std::string plan_for{};
  bool reproducible = false;
};

/// The files for machine-readable results. An empty name means that the file is not written.
struct OutputFiles {
  std::string json;
  std::string junit;
};

/// The value of `--shard`: this run is part `index`, counted from 1, of `count` parts.
struct Shard {
  size_t index = 1;
  size_t count = 1;
};

/// One range of `--cases`: lines `first` to `last` of `--list`, inclusive and counted from 1.
struct CaseRange {
  size_t first;
  size_t last;
};

/// The value of `--op` that names every operation.
inline constexpr std::string_view kAllOperations = "all";

/// The options of `verify`, `bench` and `noise`.
struct RunOptions {
  BackendOptions backend;
  std::vector<std::string> params;
  std::string only_set;
  std::string keys;  ///< A folder of vector files; empty draws the keys from the seed.
  std::vector<std::string> ops;
  std::string variant;
  harness::Selection selection;
  Shard shard;
  std::vector<CaseRange> cases;      ///< The lines to run; all of them if empty.
  std::optional<double> time_limit;  ///< Seconds for each case.
  backends::TimingMethod method;
  bool no_cpu_baseline = false;
  bool profile = false;
  bool list = false;
  bool resume = false;
  OutputFiles files;
  std::string dump;
  std::string label;  ///< The user's name for the run, which its results record.

  [[nodiscard]] bool names_all_operations() const {
    return std::ranges::count(ops, kAllOperations) > 0;
  }
};

struct ParamsOptions {
  std::string set;
  std::string only_set;
  std::string json;
  std::string c_source;  ///< The file for the set as a C initializer.
};

struct WriteVectorsOptions {
  BackendOptions backend;
  std::string folder;
  std::string params = "toy";
  bool force = false;  ///< Whether to replace files that hold other contents.
};

struct CheckVectorsOptions {
  std::string folder;
  std::string params;
  std::string seed;
  OutputFiles files;
};

struct WriteBatchOptions {
  std::string folder;
  RunOptions selection;     ///< Only the seed and the options that select a case are used.
  std::string conventions;  ///< The file in which the design declares its arithmetic, or empty.
  bool force = false;       ///< Whether to replace an earlier batch.
};

struct CheckBatchOptions {
  std::string folder;
  std::string outputs;  ///< The file of the outputs; empty for the one in the folder.
  OutputFiles files;
};

// These functions run the commands, and throw InputError or BackendError. run_cases() serves
// `verify`, `bench` and `noise`.
ExitCode run_cases(const RunOptions& options);
ExitCode show_params(const ParamsOptions& options);
ExitCode show_devices(const std::string& json);
ExitCode write_vectors(const WriteVectorsOptions& options);
ExitCode check_vectors(const CheckVectorsOptions& options);
ExitCode write_batch(const WriteBatchOptions& options);
ExitCode check_batch(const CheckBatchOptions& options);

/// Parses the arguments that follow the name of `verify`, `bench` or `noise`. Throws InputError.
RunOptions parse_run_options(harness::Purpose purpose, const std::vector<std::string>& arguments);

/// Runs `command` and returns its exit code. If it throws, logs the error and returns kBadInput for
/// an InputError or a failed write to standard output, and kBackendFailed for any other exception.
ExitCode reporting_errors(const std::function<ExitCode()>& command);

/// A command with its parsed options, ready to run.
using Action = std::function<ExitCode()>;

/// Returns the command to run, or the exit code if parsing has printed help or an error instead.
std::variant<Action, ExitCode> parse_command_line(int argc, const char* const* argv);

/// Parses the arguments, runs the command, and reports its errors.
ExitCode run_command_line(int argc, const char* const* argv);

}  // namespace fhegpu::cli
