// Tests plugins that work on the 32-bit torus, that have conventions of their own, or that are
// judged as black boxes. It runs the executable on libconventional.so, whose habits choose among
// those.

#include "tests/plugin/conventional/running.hpp"

namespace fhegpu {
using test::conventional::check_all_pass;
using test::conventional::first_diff;
using test::conventional::run;
using test::conventional::run_on;

TEST_CASE("a plugin passes under each convention that it declares", "[plugin]") {
  const std::string habits =
      GENERATE("", "exact bootstrap-truncated keyswitch-unsigned row-per-digit",
               "bootstrap-truncated keyswitch-truncated switch-truncated",
               "bootstrap-unsigned keyswitch-unsigned", "exact row-per-digit switch-compensated");
  const std::string set = GENERATE("gates-small", "gates-big", "plain-64");
  CAPTURE(habits, set);
  check_all_pass(run_on(set, habits, "verify --op keyswitch,pbs,ks-pbs --batch 5"));
  if (set != "plain-64") check_all_pass(run_on(set, habits, "verify --op gates"));
  check_all_pass(run_on(set, habits, "noise --batch 150"));
}

TEST_CASE("a diff says which convention to declare", "[plugin]") {
  const auto [habits, op, advice] = GENERATE(table<std::string, std::string, std::string>({
      {"", "keyswitch", "keyswitch_digits as rounded-up"},
      {"keyswitch-truncated", "keyswitch", "keyswitch_digits as truncated"},
      {"keyswitch-unsigned row-per-digit", "keyswitch", "keyswitch_digits as unsigned"},
      {"exact", "pbs", "bootstrap_digits as rounded-up"},
      {"bootstrap-truncated", "pbs", "bootstrap_digits as truncated"},
      {"bootstrap-unsigned", "pbs", "bootstrap_digits as unsigned"},
      {"switch-truncated", "pbs", "modulus_switch_rule as truncated"},
      {"switch-compensated", "pbs", "modulus_switch_rule as compensated"},
  }));
  const std::string set = GENERATE("gates-small", "plain-64");
  CAPTURE(habits, set);
  const auto diff = first_diff(run_on(set, habits + " undeclared", "verify --batch 9 --op " + op));
  CHECK_THAT(diff.value("likely_cause", ""), mentions("declare " + advice));
}

TEST_CASE("a diff on the 32-bit torus shows words of 32 bits", "[plugin]") {
  const auto diff =
      first_diff(run_on("gates-big", "keyswitch-flips-a-bit", "verify --op keyswitch"));
  CHECK(diff["first"][0]["got"].get<std::string>().size() == std::string("0x12345678").size());
  CHECK_FALSE(diff.contains("likely_cause"));
}

TEST_CASE("a wrong gate is named with its inputs", "[plugin]") {
  const auto diff = first_diff(run_on("gates-small", "keyswitch-flips-a-bit", "verify --op gates"));
  CHECK(diff["stage"] == "gates of round 1");
  CHECK_THAT(diff["summary"], mentions("AND(false, false)"));
}

TEST_CASE("a black box passes without declaring anything, and the report says so", "[plugin]") {
  const std::string habits =
      GENERATE("", "keyswitch-unsigned", "keyswitch-unsigned row-per-digit switch-compensated");
  const std::string set = GENERATE("gates-small", "plain-64");
  CAPTURE(habits, set);
  const std::string black_box = habits + " black-box undeclared";
  const test::Outcome outcome =
      run_on(set, black_box, "verify --op keyswitch,pbs,ks-pbs --batch 9");
  check_all_pass(outcome);
  CHECK(outcome.json()["cases"][1]["variant"] == "black-box");
  CHECK_THAT(outcome.err, mentions("judged only by decryption and noise") && !mentions("2^-inf"));
  CHECK_THAT(run_on(set, black_box, "verify --op pbs --batch 99").err,
             mentions("the model has 2^-"));
  check_all_pass(run_on(set, black_box, "noise --op keyswitch,pbs --batch 300"));
  if (set != "plain-64") check_all_pass(run_on(set, black_box, "verify --op gates"));
}

TEST_CASE("a black box fails on wrong results and on twice the noise", "[plugin]") {
  const auto [habit, arguments, stage] = GENERATE(table<std::string, std::string, std::string>({
      {"keyswitch-flips-a-bit", "verify --op keyswitch", "output phase"},
      {"skips-the-last-steps", "verify --op pbs --batch 9", "output phase"},
      {"variance=2", "noise --op pbs --batch 4000", "output noise"},
  }));
  CAPTURE(habit);
  CHECK(first_diff(run_on("gates-small", habit + " black-box", arguments))["stage"] == stage);
}

TEST_CASE("the default sets are those that suit a plugin's conventions", "[plugin]") {
  // A row for each digit is impossible with the 37-bit digits of `toy`.
  const test::Outcome listed = run("row-per-digit", "verify --list");
  CHECK(listed.exit_code == 0);
  CHECK_THAT(listed.out, mentions("toy-ks32") && !mentions("toy "));
  check_all_pass(run("row-per-digit", "verify --only toy-ks32 --op keyswitch --json -"));
}

TEST_CASE("a plugin gets only the torus that it asks for", "[plugin]") {
  const test::Outcome named = test::fhegpu_with_fault("", "verify --params bool");
  CHECK(named.exit_code == 4);
  CHECK_THAT(named.err, mentions("bool is on the 32-bit torus"));
  for (const char* arguments : {"verify --list", "verify --params all --list"}) {
    CHECK_THAT(test::fhegpu_with_fault("", arguments).out, mentions("toy") && !mentions("tfhelib"));
    CHECK_THAT(run("only-32", arguments).out, mentions("tfhelib-128") && !mentions("2_2"));
  }
  CHECK(run("only-32", "verify --params toy").exit_code == 4);
  CHECK_THAT(run("", "verify --list").out, mentions("2_2") && mentions("gates"));
}

}  // namespace fhegpu
