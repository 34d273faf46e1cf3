// Declares the gate's command line, and derives from it the arguments of `verify`, `noise` and
// `bench`. The gate keeps no list of their options or operations: it reads the commands' own
// declarations and the table of operations.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/gate.hpp"
#include "app/cli/options.hpp"
#include "app/ops/operations.hpp"

namespace fhegpu::cli {
namespace {

/// Declares an option like `original` on the gate. Its values are only collected, since the
/// commands that get them check them.
void add_passed_option(CLI::App& gate, const CLI::Option& original,
                       const std::set<harness::Purpose>& commands, GateOptions& options) {
  const std::string name = original.get_name();
  const std::string& help = original.get_description();
  const auto pass = [=, &options](const std::vector<std::string>& values) {
    options.passed.push_back({name, values, commands});
  };
  CLI::Option* option = nullptr;
  if (original.get_items_expected_max() == 0) {
    option = gate.add_flag_callback(name, [pass] { pass({}); }, help);
  } else if (original.get_items_expected_max() == 1) {
    option = gate.add_option_function<std::string>(
        name, [pass](const std::string& value) { pass({value}); }, help);
  } else {
    option = gate.add_option_function<std::vector<std::string>>(name, pass, help)
                 ->delimiter(original.get_delimiter());
  }
  const std::string type = original.get_type_name();
  option->type_name(type.substr(0, type.find(':')))
      ->group("Options for each command that has them");
}

/// Declares on the gate every option of the three commands, except for help and for kResultsGroup.
void add_passed_options(const CLI::App& app, CLI::App& gate, GateOptions& options) {
  std::vector<const CLI::Option*> originals;
  std::map<std::string, std::set<harness::Purpose>> commands;
  for (const harness::Purpose purpose : kPurposes) {
    const CLI::App& command = *app.get_subcommand(harness::command_name(purpose));
    for (const CLI::Option* option : command.get_options()) {
      if (option == command.get_help_ptr() || option->get_group() == kResultsGroup) continue;
      if (!commands.contains(option->get_name())) originals.push_back(option);
      commands[option->get_name()].insert(purpose);
    }
  }
  for (const CLI::Option* original : originals)
    add_passed_option(gate, *original, commands[original->get_name()], options);
}

void append_option(std::vector<std::string>& arguments, const std::string& name,
                   const std::vector<std::string>& values) {
  for (const std::string& value : values) {
    // After an equals sign, a value may start with a dash, but may not be empty.
    arguments.push_back(value.empty() ? name : fmt::format("{}={}", name, value));
    if (value.empty()) arguments.emplace_back();
  }
}

/// Returns, as arguments for the command `purpose`, the gate's options that this command declares,
/// except for those in `left_out`.
std::vector<std::string> arguments_for(harness::Purpose purpose, const GateOptions& options,
                                       const std::set<std::string>& left_out) {
  std::vector<std::string> arguments;
  for (const auto& [name, values, commands] : options.passed) {
    if (!commands.contains(purpose) || left_out.contains(name)) continue;
    if (values.empty()) arguments.push_back(name);
    append_option(arguments, name, values);
  }
  // The default is cuda and not auto, since a gate that fell back to the CPU would pass without
  // running a kernel.
  if (values_of(options, "--backend").empty()) append_option(arguments, "--backend", {"cuda"});
  return arguments;
}

/// Returns the values of `--op`. Throws InputError for an operation that no command has.
std::vector<std::string> named_operations(const GateOptions& options) {
  std::set<std::string_view> known{kAllOperations};
  for (const harness::Purpose purpose : kPurposes) {
    for (const harness::Operation* operation : ops::operations_for(purpose))
      known.insert(operation->name);
  }
  std::vector<std::string> names = values_of(options, "--op");
  for (const std::string& name : names) {
    if (!known.contains(name))
      throw InputError(fmt::format("--op {}: expected one of {}", name, fmt::join(known, ", ")));
  }
  return names;
}

/// Returns the operations whose noise the options ask for, or std::nullopt if `noise` should use
/// its defaults. `noise` lacks the options for kinds and sizes, which select operations in `bench`,
/// so this translates them to names. The caller removes the names that `noise` does not have.
std::optional<std::vector<std::string>> operations_for_noise(const GateOptions& options) {
  const RunOptions bench = parse_run_options(
      harness::Purpose::kBench, arguments_for(harness::Purpose::kBench, options, {"--op"}));
  const harness::Selection& selection = bench.selection;
  std::vector<std::string> names = named_operations(options);
  if (names.empty() && selection.kinds.empty()) {
    const bool runs_no_bootstrap_of_its_own =
        selection.names_a_circuit_option() || (selection.names_a_size() && bench.params.empty());
    return runs_no_bootstrap_of_its_own ? std::optional(names) : std::nullopt;
  }
  if (names.empty()) {
    for (const harness::Operation* operation : ops::kOperations) {
      if (std::ranges::find_first_of(operation->kinds, selection.kinds) != operation->kinds.end())
        names.emplace_back(operation->name);
    }
  }
  // A kind such as many-lut is an operation of its own in `noise`.
  names.insert(names.end(), selection.kinds.begin(), selection.kinds.end());
  return names;
}

/// Returns the command `purpose` with its arguments, or nothing if the options select none of its
/// operations.
std::optional<GateCommand> command_for(harness::Purpose purpose, const GateOptions& options) {
  std::optional<std::vector<std::string>> operations;
  if (purpose == harness::Purpose::kNoise) {
    operations = operations_for_noise(options);
  } else if (std::vector<std::string> named = named_operations(options); !named.empty()) {
    operations = std::move(named);
  }

  std::set<std::string> left_out{"--op"};
  if (operations) {
    std::erase_if(*operations, [&](const std::string& name) {
      if (name == kAllOperations) return false;
      return ops::find_operation(purpose, name) == nullptr;
    });
    if (operations->empty()) return {};
    const auto has_variants = [&](const std::string& name) {
      return name == kAllOperations ||
             ops::find_operation(purpose, name)->uses == harness::Uses::kBootstrap;
    };
    if (purpose == harness::Purpose::kNoise && std::ranges::none_of(*operations, has_variants))
      left_out.insert("--variant");
  }
  // The batch of `noise` is its number of samples. A batch that was chosen for timing is far too
  // small to show a variance.
  if (purpose == harness::Purpose::kNoise) left_out.insert("--batch");

  GateCommand command{purpose, arguments_for(purpose, options, left_out)};
  if (operations) append_option(command.arguments, "--op", *operations);
  if (purpose == harness::Purpose::kNoise)
    append_option(command.arguments, "--batch", options.noise_samples);
  // The arguments are checked here, so that a mistake in the last command's does not wait until the
  // others have run.
  parse_run_options(purpose, command.arguments);
  return command;
}

}  // namespace

std::vector<std::string> values_of(const GateOptions& options, std::string_view name) {
  const auto option = std::ranges::find(options.passed, name, &PassedOption::name);
  return option == options.passed.end() ? std::vector<std::string>{} : option->values;
}

std::vector<GateCommand> gate_commands(const GateOptions& options) {
  std::vector<GateCommand> commands;
  std::set<harness::Purpose> seen;
  for (const std::string& name : options.commands) {
    const auto* const purpose = std::ranges::find(kPurposes, name, harness::command_name);
    if (purpose == kPurposes.end())
      throw InputError(fmt::format("--commands has {}; expected verify, noise or bench", name));
    if (!seen.insert(*purpose).second) continue;
    if (auto command = command_for(*purpose, options)) commands.push_back(std::move(*command));
  }
  if (commands.empty()) {
    throw InputError(
        fmt::format("the options select no case of {}", fmt::join(options.commands, " ")));
  }
  return commands;
}

void add_gate_command(CLI::App& app, Action& action) {
  const auto [gate, options] = add_command(
      app, "gate", "Run verify, noise and bench, and compare with a baseline", run_gate, action);
  gate.add_flag("--accept", options.accept,
                "If every result is right and every time steady, put this run into the baseline");
  gate.add_option("--commands", options.commands, "What to run; by default \"verify noise bench\"")
      ->delimiter(' ')
      ->type_name("NAME");
  gate.add_option("--record", options.record, "The baseline's folder")->type_name("DIR");
  gate.add_option("--records", options.records, "Without --record, where each device has a folder")
      ->type_name("DIR")
      ->capture_default_str();
  gate.add_option("--reports", options.reports, "Where JSON, JUnit, summary.md and report.html go")
      ->type_name("DIR")
      ->capture_default_str();
  add_rule_options(gate, options.rules);
  gate.add_option("--retries", options.retries, "The most further processes that time a case")
      ->transform(kDecimal)
      ->capture_default_str();
  gate.add_option("--slow-spell", options.slow_spell_seconds,
                  "How long a host may be slow for other reasons; retries outlast that")
      ->type_name("SECONDS")
      ->capture_default_str();
  gate.add_option("--samples", options.noise_samples, "The samples of each case of noise")
      ->delimiter(',')
      ->type_name("COUNT");
  add_passed_options(app, gate, options);

  // CLI11 reads the environment variables of every command, whether it is named or not. These
  // variables have common names, so they are declared only once the gate is named, and a stray
  // value cannot break another command.
  gate.preparse_callback([command = &gate](size_t /*arguments*/) {
    for (const auto& [option, variable] : {std::pair{"--commands", "COMMANDS"},
                                           {"--record", "RECORD"},
                                           {"--records", "RECORDS"},
                                           {"--reports", "REPORTS"},
                                           {"--threshold", "THRESHOLD"},
                                           {"--memory-threshold", "MEMORY_THRESHOLD"},
                                           {"--retries", "RETRIES"},
                                           {"--slow-spell", "SLOW_SPELL"}}) {
      command->get_option(option)->envname(variable);
    }
  });
  gate.get_option("--backend")
      ->description("cuda (the default), cpu, reference, or a plugin's path");
  set_examples(gate, {"gate --accept", "gate --op pbs,ks-pbs --params 2_2 --require-baseline",
                      "gate --record baseline --backend ./libmine.so"});
}

Action gate_after_usage_error(const CLI::App& app, const std::string& error) {
  const CLI::App* const gate = app.get_subcommand("gate");
  if (!gate->parsed()) return {};
  // Parsing has stopped early, so the folders are taken from the raw values.
  GateOptions options;
  options.usage_error = error;
  for (const auto& [name, folder] : {std::pair{"--record", &options.record},
                                     {"--records", &options.records},
                                     {"--reports", &options.reports}}) {
    const CLI::Option* const option = gate->get_option(name);
    const char* const variable = std::getenv(option->get_envname().c_str());
    if (!option->results().empty()) {
      *folder = option->results().back();
    } else if (variable != nullptr && *variable != '\0') {
      *folder = variable;
    }
  }
  if (!std::filesystem::is_directory(options.reports)) return {};
  return [=] { return run_gate(options); };
}

}  // namespace fhegpu::cli
