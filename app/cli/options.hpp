#pragma once

// Helpers for declaring commands and options with CLI11, shared by the files that declare them.

#include <CLI/CLI.hpp>

#include "app/cli/commands.hpp"

namespace fhegpu::cli {

struct RuleOptions;

/// The help group of the options that decide where a run's results go, and whether it has any. The
/// gate sets those for its commands itself, and passes on all options outside this group.
inline constexpr const char* kResultsGroup = "Results";

/// Accepts only decimal digits, and strips leading zeros, since CLI11 would read 010 as octal.
inline const CLI::Validator kDecimal(
    [](std::string& text) {
      text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
      return text.find_first_not_of("0123456789") == std::string::npos
                 ? ""
                 : "expected a whole decimal number";
    },
    "");

/// Adds a subcommand to `parent`, and returns it with the struct to bind its options to. If the
/// user names the subcommand, parsing sets `action` to call `run` on that struct. `Options` is the
/// struct's type.
template <class Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& parent, const char* name, const char* help,
                                           ExitCode (*run)(const Options&), Action& action) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = parent.add_subcommand(name, help);
  command->callback([=, &action] { action = [=] { return run(*options); }; });
  return {*command, *options};
}

inline CLI::Option* add_batch_option(CLI::App& command, std::vector<size_t>& batches,
                                     const char* help) {
  return command.add_option("--batch", batches, help)
      ->delimiter(',')
      ->transform(kDecimal)
      ->check(CLI::Range(size_t{1}, harness::kLargestBatch));
}

/// Declares `--streams`. `Counts` is size_t, or a vector of them.
template <class Counts>
CLI::Option* add_streams_option(CLI::App& command, Counts& counts, const char* help) {
  return command.add_option("--streams", counts, help)
      ->transform(kDecimal)
      ->check(CLI::Range(size_t{1}, backends::kMostStreams));
}

inline void add_output_options(CLI::App& command, OutputFiles& files) {
  command.add_option("--json", files.json, "Write results as JSON; - is standard output")
      ->type_name("FILE")
      ->group(kResultsGroup);
  command.add_option("--junit", files.junit, "Write results as JUnit XML; - is standard output")
      ->type_name("FILE")
      ->group(kResultsGroup);
}

/// Ends the command's help with examples, each of which is the arguments of one call of `fhegpu`.
void set_examples(CLI::App& command, std::initializer_list<std::string_view> examples);
void add_device_option(CLI::App& command, BackendOptions& options);
void add_seed_option(CLI::App& command, BackendOptions& options);
/// Declares `--backend`, whose help text is `backends`, and `--device` and `--seed`.
void add_backend_options(CLI::App& command, BackendOptions& options, const char* backends);
/// Declares `--params` and `--only`.
void add_sets_options(CLI::App& command, std::vector<std::string>& params, std::string& only_set);
/// Declares `--plan-for`, `--variant` and `--reproducible`.
void add_planner_options(CLI::App& command, BackendOptions& options, std::string& variant,
                         const char* variant_help);
void add_time_limit_option(CLI::App& command, const std::function<void(double)>& store,
                           const char* help);

void add_rule_options(CLI::App& command, RuleOptions& options);

void add_compare_command(CLI::App& app, Action& action);
/// Adds `gate`. `app` must already have `verify`, `noise` and `bench`, whose options the gate
/// copies.
void add_gate_command(CLI::App& app, Action& action);
void add_report_command(CLI::App& app, Action& action);
void add_search_command(CLI::App& app, Action& action);
void add_plan_command(CLI::App& app, Action& action);
void add_tune_command(CLI::App& app, Action& action);

/// If the command that could not be parsed is the gate, and its folder of reports exists, returns
/// an action that writes the error there. Otherwise the page of an earlier run would still say
/// "Passed".
Action gate_after_usage_error(const CLI::App& app, const std::string& error);

}  // namespace fhegpu::cli
