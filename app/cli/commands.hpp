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
  kBackendFailed = 4,
  kInterrupted = 130,
};

struct BackendOptions {
  std::string name = "auto";
  std::optional<int> device;
  std::string seed = seed_text(kDefaultSeed);
};

/// Of `verify`, `bench` and `noise`.
struct RunOptions {
  BackendOptions backend;
  std::vector<std::string> params;
  std::string only_set;
  std::vector<std::string> ops;
  std::string variant;
  Selection selection;
  bool no_cpu_baseline = false;
  std::string json;
  std::string junit;
};

struct ParamsOptions {
  std::string set;
  std::string json;
};

struct VectorsOptions {
  BackendOptions backend;
  std::string folder;
  std::string params = "toy";
};

// Each throws InputError or BackendError.
ExitCode run_cases(RunOptions options);
ExitCode show_params(const ParamsOptions& options);
ExitCode show_devices(const std::string& json);
ExitCode write_vectors(const VectorsOptions& options);

/// Parses the arguments, runs the command, and reports its errors.
ExitCode run_command_line(int argc, const char* const* argv);

}  // namespace fhegpu::cli
