// Tests what a plugin may declare about itself, in both directions: right code passes under its
// declaration, and a fault still fails under it. It also tests the causes that a failure names, and
// how declarations are recorded. The plugin is libconventional.so.

#include <regex>

#include "tests/plugin/conventional/running.hpp"

namespace fhegpu {
namespace {

using test::conventional::check_all_pass;
using test::conventional::first_diff;
using test::conventional::run;
using test::conventional::run_on;

constexpr const char* kKeyswitchSets = "tests/data/keyswitches.json";

std::string cause_of(const test::Outcome& outcome) {
  return first_diff(outcome).value("likely_cause", "");
}

/// Returns the number that the pattern's one group matches in the text.
double number_in(const std::string& text, const std::string& pattern) {
  std::smatch match;
  INFO(text);
  REQUIRE(std::regex_search(text, match, std::regex(pattern)));
  return std::stod(match[1]);
}

}  // namespace

TEST_CASE("a plugin passes under each declaration", "[plugin][declarations]") {
  const std::string habits = GENERATE(
      "plain-tables", "constant-tables", "gate-tables", "monomial-after",
      "exact monomial-after plain-tables", "monomial-after bootstrap-truncated",
      "switch-body-truncated", "16-bit-lwes",
      "16-bit-lwes switch-compensated row-per-digit plain-tables", "key-bits=30 precision_bits=30",
      "key-bits=30 precision_bits=30 constant-tables monomial-after");
  const std::string set = GENERATE("gates-small", "gates-big", "plain-64");
  CAPTURE(habits, set);
  check_all_pass(run_on(set, habits, "verify --op keyswitch,pbs,ks-pbs --batch 1,6"));
  if (set != "plain-64") check_all_pass(run_on(set, habits, "verify --op gates"));
  check_all_pass(run_on(set, habits, "noise --batch 300"));
}

TEST_CASE("a black box passes with its own keys, tables and noise", "[plugin][declarations]") {
  const std::string habits =
      GENERATE("plain-tables", "constant-tables", "ternary-large switch-compensated 16-bit-lwes",
               "ternary-small ternary-large monomial-after", "blocks-of-3",
               "variance=4 noise_factor=4", "gate-tables", "shared-secret blocks-of-3",
               "shared-secret ternary-large bootstrap-truncated 16-bit-lwes");
  const std::string set = GENERATE("gates-small", "plain-64");
  CAPTURE(habits, set);
  const std::string black_box = habits + " black-box";
  check_all_pass(run_on(set, black_box, "verify --op keyswitch,pbs,ks-pbs --batch 9"));
  if (set != "plain-64") check_all_pass(run_on(set, black_box, "verify --op gates"));
  check_all_pass(run_on(set, black_box, "noise --op keyswitch,pbs --batch 600"));
}

TEST_CASE("a plugin fails without the declaration that it needs", "[plugin][declarations]") {
  const auto [habits, arguments] = GENERATE(table<std::string, std::string>({
      {"plain-tables misdeclares-plain-tables", "verify --op pbs"},
      {"constant-tables misdeclares-constant-tables plain-tables", "verify --op pbs"},
      {"gate-tables misdeclares-gate-tables constant-tables", "verify --op pbs"},
      {"shared-secret misdeclares-shared-secret black-box", "verify --op keyswitch"},
      {"16-bit-lwes misdeclares-16-bit-lwes switch-compensated", "verify --op pbs --batch 99"},
      {"monomial-after misdeclares-monomial-after no-stages", "noise --op pbs --batch 2000"},
      {"variance=4 black-box", "noise --op pbs --batch 600"},
  }));
  CAPTURE(habits);
  CHECK(run_on("gates-small", habits, arguments).exit_code == 1);
}

TEST_CASE("a declaration hides no fault", "[plugin][declarations]") {
  const std::string noise = "noise --op pbs --batch 4000";
  const auto [habits, arguments,
              stage] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"plain-tables off-by-one no-stages", "verify --op pbs --batch 9", "output phase"},
      {"constant-tables off-by-one no-stages", "verify --op pbs --batch 33", "output phase"},
      {"constant-tables skips-the-last-steps black-box", "verify --op pbs --batch 33",
       "output phase"},
      {"gate-tables off-by-one no-stages", "verify --op pbs --batch 33", "output phase"},
      {"gate-tables skips-the-last-steps black-box", "verify --op pbs --batch 33", "output phase"},
      {"16-bit-lwes keyswitch-flips-a-bit", "verify --op keyswitch", "keyswitch"},
      {"key-bits=26 precision_bits=31", "verify --op pbs --batch 9", "of the rotation"},
      {"key-bits=22 precision_bits=28 no-stages", "noise --op pbs --batch 300", "output noise"},
      {"misdeclares-monomial-after", "verify --op pbs --batch 9", "of the rotation"},
      {"misdeclares-monomial-after no-stages", "noise --op pbs --batch 2000", "too little noise"},
      {"monomial-after variance=2 black-box", noise, "output noise"},
      {"ternary-small ternary-large variance=2 black-box", noise, "output noise"},
      {"variance=8 noise_factor=4 black-box", noise, "output noise"},
      {"variance=32 noise_factor=4 black-box", "noise --op keyswitch --batch 4000", "output noise"},
  }));
  CAPTURE(habits);
  CHECK_THAT(first_diff(run_on("gates-small", habits, arguments))["stage"], mentions(stage));
}

TEST_CASE("a shared secret lowers the limit of a keyswitch by the words that it copies",
          "[plugin][declarations]") {
  // The small key is three quarters of the large one, so a whole keyswitch has four times the
  // variance.
  const auto noise_with = [](const std::string& habits) {
    return run(
        habits + " black-box",
        fmt::format("noise --op keyswitch --batch 2000 --json - --params {} --only long-small-key",
                    kKeyswitchSets));
  };
  const test::Outcome shared = noise_with("shared-secret blocks-of-3");
  check_all_pass(shared);
  CHECK(std::abs(number_in(shared.err, R"(variance 2\^(-[\d.]+))") -
                 number_in(shared.err, R"(the model has 2\^(-[\d.]+))")) < 0.6);
  CHECK(first_diff(noise_with("misdeclares-shared-secret blocks-of-3"))["stage"] == "output noise");
}

TEST_CASE("a plugin with constant tables is given no circuit", "[plugin][declarations]") {
  const std::string arguments = "verify --op circuit --kind equal --bits 2 --batch 1";
  const test::Outcome outcome = run_on("plain-64", "constant-tables", arguments);
  CHECK(outcome.exit_code == 4);
  CHECK_THAT(outcome.err, mentions("the plugin declares constant_tables"));
  CHECK_THAT(run_on("plain-64", "gate-tables", arguments).err, mentions("declares gate_tables"));
  check_all_pass(run_on("plain-64", "plain-tables", arguments));
}

TEST_CASE("the precision that a step shows is reported, and can be declared",
          "[plugin][declarations]") {
  const int bits = GENERATE(26, 30, 36);
  const std::string habits =
      fmt::format("key-bits={} {}", bits, GENERATE("", "monomial-after plain-tables"));
  const std::string arguments = "verify --op pbs --batch 9";
  CAPTURE(habits);
  const std::string cause = cause_of(run_on("plain-64", habits, arguments));
  const double advised = number_in(cause, R"(declare precision_bits as (\d+))");
  CHECK(advised == bits);

  const test::Outcome declared =
      run_on("plain-64", fmt::format("{} precision_bits={}", habits, advised), arguments);
  check_all_pass(declared);
  CHECK(std::abs(number_in(declared.err, R"(a precision of ([\d.]+) bits)") - bits) < 0.3);
  const double before = number_in(declared.err, R"(failure probability from 2\^(-[\d.]+))");
  const double after = number_in(declared.err, R"( to 2\^(-[\d.]+))");
  CHECK(after >= before);
  if (bits == 26) CHECK(after > before + 1);
}

TEST_CASE("a declared precision allows no bias in the key", "[plugin][declarations]") {
  const std::string habits = "key-bits=30 precision_bits=30";
  const std::string arguments = "noise --op pbs --batch 1000";
  check_all_pass(run_on("gates-big", habits, arguments));
  CHECK(run_on("gates-big", habits + " key-ties-upward", arguments).exit_code == 1);
}

TEST_CASE("a black box's declared digits narrow the offset that its keyswitch may have",
          "[plugin][declarations]") {
  // With digits of 6 bits, the offset of unsigned ones would make this set too noisy to judge.
  const auto gates_with = [](const std::string& habits) {
    return run(habits + " black-box",
               fmt::format("verify --op ks-pbs,gates --json - --params {} --only wide-digits",
                           kKeyswitchSets));
  };
  check_all_pass(gates_with("keyswitch-unsigned row-per-digit"));
  check_all_pass(gates_with(""));
  CHECK_THAT(gates_with("undeclared").err, mentions("too noisy"));
}

TEST_CASE("a set is warned about under the plugin's conventions", "[plugin][declarations]") {
  const auto log_of = [](const std::string& habits) {
    return run(habits, fmt::format("verify --list --params {} --only noisy-rows", kKeyswitchSets))
        .err;
  };
  CHECK_THAT(log_of(""), mentions("noisy-rows fails often"));
  CHECK_THAT(log_of("row-per-digit"), !mentions("fails often"));
}

TEST_CASE("at a batch of one, only the right convention is advised", "[plugin][declarations]") {
  const std::string rule = GENERATE("truncated", "compensated", "body-truncated");
  const std::string stages = GENERATE("", "no-stages");
  int failures = 0;
  for (int seed = 1; seed <= 8; ++seed) {
    CAPTURE(rule, stages, seed);
    const test::Outcome outcome =
        run_on("plain-64", fmt::format("switch-{} hides-its-switch {}", rule, stages),
               fmt::format("verify --op pbs --batch 1 --seed {}", seed));
    // Two rules can agree on all of the few inputs of such a case.
    if (outcome.exit_code == 0) continue;
    CHECK_THAT(cause_of(outcome), mentions("declare modulus_switch_rule as " + rule));
    ++failures;
  }
  CHECK(failures >= 4);
}

TEST_CASE("a diff names the usual mistakes of a wrapper", "[plugin][declarations]") {
  const std::string rows = "they are read as [row][level, most significant first]";
  const std::string levels = "reversed keyswitch levels";
  const auto [habits, op, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"rows-as-in-tfhe", "pbs", rows},
      {"rows-as-in-tfhe no-stages", "pbs", rows},
      {"rows-as-in-tfhe no-stages plain-tables", "pbs", rows},
      {"rows-as-in-tfhe bootstrap-truncated undeclared", "pbs",
       "bootstrap_digits as truncated. Also, GGSW rows"},
      {"keyswitch-levels-reversed", "keyswitch", levels},
      {"keyswitch-levels-reversed", "ks-pbs", levels},
      {"keyswitch-levels-reversed keyswitch-unsigned row-per-digit undeclared", "keyswitch",
       "keyswitch_digits as unsigned. Also, " + levels},
      {"monomial-after misdeclares-monomial-after", "pbs", "declare monomial_after_product as 1"},
      {"misdeclares-monomial-after", "pbs", "declare monomial_after_product as 0"},
  }));
  const std::string set = GENERATE("gates-small", "gates-big", "plain-64");
  CAPTURE(habits, set);
  CHECK_THAT(cause_of(run_on(set, habits, "verify --batch 1 --op " + op)), mentions(cause));
}

TEST_CASE("a diff names a wrapper that negates its masks", "[plugin][declarations]") {
  const std::string set = GENERATE("gates-small", "plain-64");
  for (const std::string habits : {"negates-masks", "negates-masks undeclared"}) {
    CHECK_THAT(cause_of(run_on(set, habits, "verify --op keyswitch --batch 1")),
               mentions("the digits are those of the negated mask"));
  }
  for (const std::string habits : {"negates-masks", "negates-masks no-stages"}) {
    CHECK_THAT(cause_of(run_on(set, habits, "verify --op pbs --batch 65")),
               mentions("the mask's ties round downward"));
  }
}

TEST_CASE("a wrong step is reported with its degree, and no cause that fits only some",
          "[plugin][declarations]") {
  const auto diff = first_diff(run_on("plain-64", "skips-degree-n", "verify --op pbs --batch 128"));
  CHECK_THAT(diff["summary"], mentions("has the degree 256,"));
  CHECK_FALSE(diff.contains("likely_cause"));
}

TEST_CASE("declarations are printed and recorded, and compare refuses a change",
          "[plugin][declarations]") {
  const test::TemporaryDirectory directory;
  const auto results_of = [&](const std::string& habits) {
    const test::Outcome outcome = run_on("plain-64", habits, "verify --op pbs --batch 2");
    return harness::shell_word(directory.write(habits + ".json", outcome.out));
  };
  const std::string plain = results_of("plain");
  for (const auto& [habits, shown] : {std::pair{"monomial-after", "monomial_after_product=1"},
                                      {"precision_bits=40", "precision_bits=40"},
                                      {"noise_factor=1.5", "noise_factor=1.5"},
                                      {"constant-tables", "constant_tables=1"},
                                      {"gate-tables", "gate_tables=1"},
                                      {"shared-secret black-box", "generate_keys, shared_secret=1"},
                                      {"bootstrap-unsigned", "bootstrap_digits=unsigned"}}) {
    CAPTURE(habits);
    CHECK_THAT(run_on("plain-64", habits, "verify --op pbs --batch 2").err,
               mentions(fmt::format("0 skipped; judged under {}", shown)));
    const std::string file = results_of(habits);
    CHECK(test::fhegpu(fmt::format("compare {0} {0}", file)).exit_code == 0);
    const test::Outcome refusal = test::fhegpu(fmt::format("compare {} {}", plain, file));
    CHECK(refusal.exit_code > 1);
    CHECK_THAT(refusal.err,
               mentions(fmt::format("their declarations differ: none, and {}", shown)));
  }

  // A file that does not record conventions may have had any.
  nlohmann::json unrecorded =
      run_on("plain-64", "bootstrap-unsigned", "verify --op pbs --batch 2").json();
  REQUIRE(unrecorded["context"].erase("conventions") == 1);
  CHECK(
      test::fhegpu(fmt::format("compare {} {}",
                               harness::shell_word(directory.write("old.json", unrecorded.dump())),
                               results_of("bootstrap-unsigned")))
          .exit_code == 0);
}

TEST_CASE("declarations that cannot hold are refused", "[plugin][declarations]") {
  const auto [habits, cause] = GENERATE(table<std::string, std::string>({
      {"noise_factor=-1", "noise_factor is negative"},
      {"noise_factor=nan", "not finite"},
      {"precision_bits=65", "precision_bits is above 64"},
      {"precision_bits=30 exact", "must be FHEGPU_FFT_PRODUCT"},
      {"ternary-large", "must set generate_keys"},
      {"shared-secret", "shared_secret, so it must set generate_keys"},
      {"ternary-small blocks-of-3 black-box", "is for a binary small_secret"},
      {"blocks-of-3 black-box", "the small key of toy has 10 bits"},
      {"16-bit-lwes", "toy has 37 bits of keyswitch digits"},
  }));
  const test::Outcome outcome = run(habits, "verify --params toy");
  CHECK(outcome.exit_code == 4);
  CHECK_THAT(outcome.err, mentions(cause));
}

TEST_CASE("a folder's keys are refused for a plugin that needs keys of another kind",
          "[plugin][declarations]") {
  const test::TemporaryDirectory directory;
  const std::string folder = harness::shell_word(directory.path() / "keys");
  REQUIRE(test::fhegpu("vectors write --params toy-bool " + folder).exit_code == 0);
  const std::string arguments =
      "verify --op keyswitch --batch 1 --params toy-bool --json - --keys " + folder;
  check_all_pass(run("black-box", arguments));
  for (const auto& [habit, member] :
       {std::pair{"shared-secret", "shared_secret"}, {"blocks-of-3", "small_secret_block"}}) {
    const test::Outcome outcome = run(fmt::format("black-box {}", habit), arguments);
    CHECK(outcome.exit_code == 4);
    CHECK_THAT(outcome.err, mentions(fmt::format("the plugin declares {}", member)));
  }
}

TEST_CASE("a plugin declines a set before it is given a key", "[plugin][declarations]") {
  // The plugin aborts if it gets a key of a set that it declines.
  const test::Outcome named = run("only-n-256", "verify --params 4_4 --op pbs");
  CHECK(named.exit_code == 4);
  CHECK_THAT(named.out, mentions("the plugin declined the set: N must be 256"));
  const test::Outcome by_default = run("only-n-256", "verify --op keyswitch --batch 1");
  CHECK(by_default.exit_code == 0);
  CHECK_THAT(by_default.out, mentions("N must be 256") && mentions("pass "));
  CHECK_THAT(by_default.err, !mentions("declines every default set"));
  const test::Outcome none_left = run("only-n-256", "bench --op keyswitch");
  CHECK(none_left.exit_code == 4);
  CHECK_THAT(none_left.err, mentions("declines every default set, so name its own with --params"));
}

TEST_CASE("a plugin for a GPU lists its cases without one", "[plugin][declarations]") {
  const test::Outcome listed = run("needs-a-gpu", "bench --list");
  CHECK(listed.exit_code == 0);
  CHECK_THAT(listed.out, mentions("4096"));
  CHECK_THAT(run("needs-a-gpu", "bench").err, mentions("no GPU"));
}

TEST_CASE("bench times gates, and only right ones", "[plugin][declarations]") {
  const test::Outcome outcome =
      run_on("gates-small", "constant-tables", "bench --op gates --batch 1,3");
  check_all_pass(outcome);
  const nlohmann::json cases = outcome.json()["cases"];
  REQUIRE(cases.size() == 2);
  CHECK(cases[1]["kind"] == "nand");
  const double seconds = cases[1]["median_ms"].get<double>() / 1e3;
  CHECK(std::abs(cases[1]["per_second"].get<double>() * seconds - 3) < 0.01);
  CHECK_THAT(
      first_diff(run_on("gates-small", "keyswitch-flips-a-bit", "bench --op gates"))["summary"],
      mentions("NAND("));
}

}  // namespace fhegpu
