#include "app/cli/options.hpp"

#include <fmt/format.h>

namespace fhegpu::cli {

void set_examples(CLI::App& command, std::initializer_list<std::string_view> examples) {
  std::string text = "Examples:";
  for (const std::string_view example : examples) text += fmt::format("\n  fhegpu {}", example);
  command.footer(text);
}

void add_backend_options(CLI::App& command, BackendOptions& options, const char* backends) {
  command.add_option("--backend", options.name, backends)->type_name("NAME");
  command
      .add_option_function<int>(
          "--device", [&](int index) { options.device = index; }, "Which GPU")
      ->type_name("INDEX");
  command.add_option("--seed", options.seed, "Up to 128 bits, decimal or 0x")
      ->type_name("SEED")
      ->capture_default_str();
}

void add_time_limit_option(CLI::App& command, const std::function<void(double)>& store,
                           const char* help) {
  const auto check_and_store = [store](double seconds) {
    constexpr double kLongest = 1e9;
    if (seconds > 0 && seconds <= kLongest) return store(seconds);
    throw InputError(fmt::format("--time-limit {}: expected more than 0 and at most {} seconds",
                                 seconds, kLongest));
  };
  command.add_option_function<double>("--time-limit", check_and_store, help)->type_name("SECONDS");
}

}  // namespace fhegpu::cli
