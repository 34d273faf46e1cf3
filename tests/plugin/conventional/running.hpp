#pragma once

// Runs the executable on libconventional.so with some of its habits, and judges the outcome.

#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "tests/plugin/conventional/arithmetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::test::conventional {

inline Outcome run(const std::string& habits, const std::string& arguments) {
  return fhegpu(
      fmt::format("{} --backend {}", arguments, harness::shell_word(built("libconventional.so"))),
      fmt::format("{}='{}'", kHabitsVariable, habits));
}

inline Outcome run_on(const std::string& set, const std::string& habits,
                      const std::string& arguments) {
  return run(habits,
             fmt::format("{} --params {} --only {} --json -", arguments, kConventionSets, set));
}

inline void check_all_pass(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.exit_code == 0);
  const nlohmann::json results = outcome.json();
  for (const auto& result : results["cases"]) CHECK(result["status"] == "pass");
}

inline nlohmann::json first_diff(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.exit_code == 1);
  return outcome.json()["cases"][0]["diff"];
}

}  // namespace fhegpu::test::conventional
