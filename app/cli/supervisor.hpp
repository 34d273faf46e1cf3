#pragma once

#include "app/cli/commands.hpp"

namespace fhegpu::cli {

struct Ending {
  /// Empty if the work did not return.
  std::optional<ExitCode> code;
  /// What happened instead, as in "crashed with signal 11 (Segmentation fault)".
  std::string accident;
  bool interrupted;
};

/// Runs `work` in a child process, and passes interrupts on to it. No thread may have been started.
Ending supervise(const std::function<ExitCode()>& work);

}  // namespace fhegpu::cli
