#pragma once

// The commands that read result files: `compare` and `report`.

#include "app/cli/commands.hpp"

namespace fhegpu::cli {

struct CompareOptions {
  std::string baseline;
  std::string current;
  double threshold_percent = 3;
  std::optional<double> memory_threshold_percent;
  bool require_steady = false;
  bool force = false;
  OutputFiles files;
  std::string remeasure;
};

struct ReportOptions {
  std::vector<std::string> results;
  std::string format;
  std::string out = "-";
  // Each keeps only the cases that it names, if it names any.
  std::vector<std::string> ops;
  std::vector<std::string> params;
  std::vector<size_t> batches;
};

// Each throws InputError.
ExitCode compare_results(const CompareOptions& options);
ExitCode write_report(const ReportOptions& options);

}  // namespace fhegpu::cli
