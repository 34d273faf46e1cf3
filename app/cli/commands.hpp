#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/harness/operation.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::cli {

enum class ExitCode : std::uint8_t {
  kSuccess = 0,
  kWrongResult = 1,
  kBadInput = 2,
  kRegression = 3,
  kBackendFailed = 4,
  kInterrupted = 130,
};

struct BackendOptions {
  std::string name = "auto";
  std::optional<int> device;
  std::string seed = seed_text(kDefaultSeed);
};

/// Where machine-readable results go. Empty is nowhere.
struct OutputFiles {
  std::string json;
  std::string junit;
};

/// Part `index`, counted from 1, of `count`.
struct Shard {
  size_t index = 1;
  size_t count = 1;
};

/// Of `verify`, `bench` and `noise`.
struct RunOptions {
  BackendOptions backend;
  std::vector<std::string> params;
  std::string only_set;
  std::vector<std::string> ops;
  std::string variant;
  Selection selection;
  Shard shard;
  TimingMethod method;
  bool no_cpu_baseline = false;
  bool profile = false;
  bool list = false;
  bool resume = false;
  OutputFiles files;
  std::string dump;
};

struct ParamsOptions {
  std::string set;
  std::string json;
};

struct WriteVectorsOptions {
  BackendOptions backend;
  std::string folder;
  std::string params = "toy";
};

struct CheckVectorsOptions {
  std::string folder;
  std::string params;
  std::string seed;
  OutputFiles files;
};

// Each throws InputError or BackendError.
ExitCode run_cases(const RunOptions& options);
ExitCode show_params(const ParamsOptions& options);
ExitCode show_devices(const std::string& json);
ExitCode write_vectors(const WriteVectorsOptions& options);
ExitCode check_vectors(const CheckVectorsOptions& options);

/// Runs a command, and logs whatever it throws.
ExitCode reporting_errors(const std::function<ExitCode()>& command);

/// Parses the arguments, runs the command, and reports its errors.
ExitCode run_command_line(int argc, const char* const* argv);

}  // namespace fhegpu::cli
