#pragma once

#include "app/cli/supervisor.hpp"
#include "app/results/journal.hpp"

namespace fhegpu::cli {

/// Says where a run's process died, and writes the results that its journal holds.
ExitCode salvage(const RunOptions& options, const io::Journal& journal, const Ending& ending);

}  // namespace fhegpu::cli
