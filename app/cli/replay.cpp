#include "app/cli/replay.hpp"

#include <cctype>
#include <cstdio>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/backends/backend.hpp"
#include "app/model/error.hpp"
#include "app/results/result_file.hpp"

namespace fhegpu::cli {
namespace {

namespace fs = std::filesystem;

/// The most failures that are tried alone. Each trial starts a process and makes keys, so later
/// failures get the replay with their history without a trial.
constexpr size_t kMostTrials = 8;

template <class Value>
std::string list_option(std::string_view name, const std::vector<Value>& values) {
  return values.empty() ? "" : fmt::format(" {} {}", name, fmt::join(values, ","));
}

/// Returns the options that decide what `--list` shows, each after a space.
std::string selection_options(const RunOptions& options) {
  const harness::Selection& selection = options.selection;
  std::string text = list_option("--op", options.ops);
  for (const std::string& set : options.params) text += " --params " + harness::shell_word(set);
  if (!options.only_set.empty()) text += " --only " + harness::shell_word(options.only_set);
  if (!options.keys.empty()) text += " --keys " + harness::shell_word(options.keys);
  if (!options.variant.empty()) text += " --variant " + harness::shell_word(options.variant);
  text += list_option("--kind", selection.kinds) + list_option("--batch", selection.batches) +
          list_option("--log-size", selection.log_sizes) +
          list_option("--element-bytes", selection.element_bytes) +
          list_option("--bits", selection.bits) + list_option("--bound", selection.bounds) +
          list_option("--streams", selection.streams);
  for (const std::string& file : selection.netlists)
    text += " --circuit " + harness::shell_word(file);
  if (selection.in_place) text += " --in-place";
  if (selection.thorough) text += " --thorough";
  if (const auto [index, count] = options.shard; count > 1) {
    text += fmt::format(" --shard {}/{}", index, count);
  }
  return text;
}

/// Returns whether two results are the same failure of the same case. Digits in the reasons are
/// ignored, since counts of wrong words or of free bytes vary between processes.
bool fail_alike(const harness::CaseResult& a, const harness::CaseResult& b) {
  const auto words_of = [](std::string reason) {
    std::erase_if(reason, [](unsigned char c) { return std::isdigit(c) != 0; });
    return reason;
  };
  return a.key() == b.key() && a.status == b.status && words_of(a.reason) == words_of(b.reason);
}

}  // namespace

std::string execution_options(const RunOptions& options, const std::string& backend) {
  const auto& [name, device, seed, plan_for, reproducible] = options.backend;
  std::string text =
      fmt::format("--backend {} --seed {}",
                  harness::shell_word(backends::names_a_plugin(name) ? name : backend),
                  seed_text(parse_seed(seed)));
  if (device) text += fmt::format(" --device {}", *device);
  if (!plan_for.empty()) text += " --plan-for " + harness::shell_word(plan_for);
  if (reproducible) text += " --reproducible";
  if (options.method.cache == backends::Cache::kWarm) text += " --warm-cache";
  if (options.method.host_to_host) text += " --host-to-host";
  if (options.no_cpu_baseline) text += " --no-cpu-baseline";
  if (options.profile) text += " --profile";
  if (options.time_limit) text += fmt::format(" --time-limit {}", *options.time_limit);
  return text;
}

Replays::Replays(RunOptions options) : options_(std::move(options)) {
  std::error_code directory_was_removed;
  working_directory_ = fs::current_path(directory_was_removed);
}

void Replays::add_to_history(size_t position) {
  if (!history_.empty() && history_.back().last + 1 == position) {
    history_.back().last = position;
  } else {
    history_.push_back({position, position});
  }
}

bool Replays::has_earlier_cases() const { return history_.front().first != history_.back().last; }

std::string Replays::with_history(const harness::CaseResult& result) const {
  if (!has_earlier_cases()) return result.replay;
  std::vector<std::string> ranges;
  ranges.reserve(history_.size());
  for (const auto& [first, last] : history_) {
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("fhegpu {}{}{} {}", harness::command_name(result.purpose),
                     selection_options(options_), list_option("--cases", ranges),
                     execution_options(options_, result.backend));
}

std::string Replays::shortest(const harness::CaseResult& result) {
  // A profiler would record the trial too.
  const bool may_try = has_earlier_cases() && !options_.profile && trials_++ < kMostTrials;
  return may_try && fails_alone(result) ? result.replay : with_history(result);
}

bool Replays::fails_alone(const harness::CaseResult& result) const {
  // With a single case, the trial starts no trial of its own.
  std::string arguments = result.replay.substr(result.replay.find(' ')) + " --cases 1 --json -";
  if (!options_.time_limit) {
    // The case might hang when it runs alone. It gets a minute more than this whole run has taken.
    const std::chrono::duration<double> so_far = std::chrono::steady_clock::now() - start_;
    arguments += fmt::format(" --time-limit {:.0f}", 60 + so_far.count());
  }
  std::error_code no_executable;
  const std::string command = fmt::format(
      "exec </dev/null 2>/dev/null; cd {} && exec {}{}", harness::shell_word(working_directory_),
      harness::shell_word(fs::read_symlink("/proc/self/exe", no_executable)), arguments);

  // A replay is a shell command, so a shell runs it.
  std::FILE* const output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (output == nullptr) return false;
  const std::shared_ptr<std::FILE> wait_for_the_trial(output, pclose);
  try {
    const harness::RunResults trial =
        results::read_results(fs::path(fmt::format("/dev/fd/{}", fileno(output))));
    return trial.cases.size() == 1 && fail_alike(trial.cases[0], result);
  } catch (const InputError&) {
    return false;  // The trial wrote no results, as when the GPU admits only one process.
  }
}

}  // namespace fhegpu::cli
