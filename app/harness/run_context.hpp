#pragma once

#include "app/backends/backend.hpp"

namespace fhegpu {

/// Where and how a run was made.
struct RunContext {
  std::string command;
  std::string date;  ///< UTC, ISO 8601.
  std::string backend;
  std::optional<GpuDescription> gpu;
  std::string cpu;
  size_t threads;
  Seed seed;
  std::vector<Parameters> sets;

  static RunContext now(std::string command, const Backend& backend, Seed seed,
                        std::vector<Parameters> sets);
};

const char* fhegpu_version();
const char* compiler_version();

}  // namespace fhegpu
