#include "app/cli/salvage.hpp"

#include <spdlog/spdlog.h>

#include "app/backends/registry.hpp"
#include "app/cli/console.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/replay.hpp"
#include "app/io/text.hpp"

namespace fhegpu::cli {
namespace {

/// As in "the plugin called exit(0)". A time limit also counts the reference's work, so reaching it
/// is not put down to the plugin.
std::string what_happened(const RunOptions& options, const Ending& ending) {
  const bool by_plugin =
      ending.cause == Ending::Cause::kCrashed && names_a_plugin(options.backend.name);
  return (by_plugin ? "the plugin " : "the run ") + ending.description;
}

/// Completes and reports the result of the case in which the process died.
void conclude_last_case(const RunOptions& options, io::Journal::Contents& contents,
                        const Ending& ending) {
  RunResults& run = contents.run;
  CaseResult& last = run.cases.back();
  const std::string event = what_happened(options, ending);
  const bool proven_wrong = last.status == Status::kFail;
  if (proven_wrong) {
    last.notes.push_back("after this failure was found, " + event);
  } else {
    last.status = Status::kSkipped;
    last.refused = true;
    last.reason = event;
  }

  Replays replays(options);
  for (const size_t position : contents.started) replays.add_to_history(position);
  const CaseResult alone = last;
  last.replay = replays.with_history(alone);
  spdlog::error("{}: {} in {}", options.backend.name, event, io::printable(last.key().label()));
  if (!ending.interrupted) {
    // Trying a hung case takes the time limit again, and a scheduler may not wait that long.
    Checkpoints(options.files.json).offer(run);
    last.replay = replays.shortest(alone);
  }
  spdlog::info("replay: {}", io::printable(last.replay));

  if (proven_wrong) {
    Console(table_stream(options.files), last.purpose, {last.key()}).finished(last);
  } else if (ending.cause == Ending::Cause::kInterrupt) {
    if (!options.time_limit) spdlog::info("if that case hangs, --time-limit gets past it");
    run.cases.pop_back();
    ++run.context.unfinished;
  }
}

}  // namespace

ExitCode salvage(const RunOptions& options, const io::Journal& journal, const Ending& ending) {
  show_progress("");
  const ExitCode code = ending.interrupted ? ExitCode::kInterrupted : ExitCode::kBackendFailed;
  std::optional<io::Journal::Contents> contents = journal.read();
  if (contents && contents->in_a_case) {
    reporting_errors([&] {
      conclude_last_case(options, *contents, ending);
      return code;
    });
  } else if (ending.cause != Ending::Cause::kInterrupt) {
    spdlog::error("{}: {} {}", options.backend.name, what_happened(options, ending),
                  !contents                 ? "while the backend was being loaded or opened"
                  : contents->files_written ? "while the backend was being closed"
                                            : "between two cases");
  }
  if (!contents) return code;

  const RunResults& run = contents->run;
  spdlog::info("so far {}, and {} not run", io::tally_text(run.cases), run.context.unfinished);
  return unless_a_case_failed(run.cases, reporting_errors([&] {
                                if (!contents->files_written) write_results(options.files, run);
                                return code;
                              }));
}

}  // namespace fhegpu::cli
