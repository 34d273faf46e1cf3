#include <algorithm>
#include <map>

#include <spdlog/spdlog.h>

#include "app/cli/commands.hpp"
#include "app/io/output_file.hpp"
#include "app/io/report/formats.hpp"
#include "app/io/result_file.hpp"
#include "app/io/result_reader.hpp"
#include "app/io/text.hpp"

namespace fhegpu::cli {
namespace {

using io::report::NamedRun;

bool is_wanted(const ReportOptions& options, const CaseId& id) {
  const auto allows = [](const auto& named, const auto& value) {
    return named.empty() || std::ranges::count(named, value) > 0;
  };
  return allows(options.ops, id.op) && allows(options.params, id.params) &&
         allows(options.batches, id.batch);
}

void warn_of_missing_shards(const std::map<std::string, size_t>& files_by_shard_count) {
  for (const auto& [count, files] : files_by_shard_count) {
    const size_t shards = std::strtoull(count.c_str(), nullptr, 10);
    if (shards > 0 && files % shards != 0) {
      spdlog::warn("only {} of {} shards are here", files % shards, shards);
    }
  }
}

/// Files that are parts of one run become one, under the name of the first. With `only_one`, all
/// must be.
std::vector<NamedRun> read_runs(const ReportOptions& options, bool only_one) {
  std::vector<NamedRun> runs;
  std::map<std::string, size_t> shards;
  for (const std::string& file : options.results) {
    RunResults part = io::read_results(file);
    std::erase_if(part.cases, [&](const CaseResult& c) { return !is_wanted(options, c.id); });
    const RunContext& context = part.context;
    if (context.unfinished > 0) spdlog::warn("{}: {} cases were not run", file, context.unfinished);
    if (!context.shard.empty()) ++shards[context.shard.substr(context.shard.find('/') + 1)];

    const bool merged = std::ranges::any_of(runs, [&](NamedRun& run) {
      const auto cause = try_to_merge(run.results, part);
      if (cause && only_one) {
        throw InputError(
            io::printable(fmt::format("{} and {} cannot be merged: {}", run.name, file, *cause)));
      }
      return !cause;
    });
    if (!merged) runs.push_back({file, std::move(part)});
  }
  warn_of_missing_shards(shards);
  if (std::ranges::all_of(runs, [](const NamedRun& run) { return run.results.cases.empty(); })) {
    throw InputError("no case to report; --op, --params and --batch take the values in the files");
  }
  return runs;
}

/// By backend if that tells all apart, or else by backend and device. Failing that, they keep their
/// files' names.
void rename_runs(std::vector<NamedRun>& runs) {
  for (const bool with_device : {false, true}) {
    std::map<std::string, NamedRun*> by_name;
    for (NamedRun& run : runs) {
      const RunContext& context = run.results.context;
      by_name[with_device ? context.backend + " on " + context.device() : context.backend] = &run;
    }
    if (by_name.size() < runs.size()) continue;
    for (const auto& [name, run] : by_name) run->name = name;
    return;
  }
}

std::string render(const ReportOptions& options) {
  const std::string& format = options.format;
  if (format == "json") return io::results_json(read_runs(options, true)[0].results);
  if (format == "google-benchmark") {
    return io::report::google_benchmark(read_runs(options, true)[0].results);
  }
  std::vector<NamedRun> runs = read_runs(options, false);
  rename_runs(runs);
  if (format == "html") return io::report::html(runs);
  if (format == "svg") return io::report::svg(runs);
  return format == "csv" ? io::report::csv(runs) : io::report::markdown(runs);
}

}  // namespace

ExitCode write_report(const ReportOptions& options) {
  io::require_writable(options.out, options.results);
  io::write_file(options.out, render(options));
  return ExitCode::kSuccess;
}

}  // namespace fhegpu::cli
