// scripts/regression.sh, on the tests' plugin. The threshold is so wide that no time can matter.

#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "tests/plugin/faults.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

constexpr const char* kFirstMeasurement = "!(*--resume*)";
constexpr const char* kSlowFirstCase = R"(s/"median_ms": [^,]*/"median_ms": 1e12/)";
constexpr const char* kSlowCases = R"(s/"median_ms": [^,]*/"median_ms": 1e12/g)";
constexpr const char* kScatteredSamples = R"(s/"samples_ms": [^]]*/"samples_ms": [1, 1e12, 1/)";

class Gate {
 public:
  Gate() { edit_bench_results(""); }

  /// From a directory of its own, with relative paths.
  [[nodiscard]] test::Outcome run(const std::string& options, const std::string& fault = "none",
                                  const std::string& commands = {}) const {
    return test::shell(fmt::format(
        "cd {} && {}={} COMMANDS='{}' BUILD=bin RECORD='the record' REPORTS=reports RETRIES=2 "
        "THRESHOLD=1e9 {} --backend {} --params toy --batch 40 {}",
        shell_word(directory_.path()), test::plugin::kFaultVariable, fault, commands,
        shell_word(std::filesystem::absolute("scripts/regression.sh")),
        shell_word(test::built("libfaulty.so")), options));
  }

  /// Applies a sed script to the results of each `bench` whose arguments match a shell pattern, so
  /// that a test decides what was measured.
  void edit_bench_results(const std::string& script, const std::string& pattern = "*") const {
    const auto wrapper = directory_.write(
        "bin/fhegpu",
        fmt::format("#!/usr/bin/env bash\n{} \"$@\" || exit\n"
                    "[[ $1 != bench || $* != {} ]] || sed -zi {} reports/bench.json\n",
                    shell_word(test::built("fhegpu")), pattern, shell_word(script)));
    std::filesystem::permissions(wrapper, std::filesystem::perms::owner_all);
  }

  [[nodiscard]] std::string text_of(const char* file) const {
    return test::read_text(directory_.path() / file);
  }

 private:
  test::TemporaryDirectory directory_;
};

}  // namespace

TEST_CASE("the regression script passes only against a baseline that it fully meets", "[compare]") {
  const Gate gate;
  const test::Outcome first = gate.run("--op pbs");
  CHECK(first.exit_code == 2);
  CHECK_THAT(first.out, mentions("no baseline yet"));

  REQUIRE(gate.run("--op pbs,keyswitch --accept").exit_code == 0);
  CHECK(gate.run("--op pbs,keyswitch").exit_code == 0);
  CHECK_THAT(gate.text_of("reports/summary.md"), mentions("**Passed**") && !mentions("Failed"));

  CHECK(gate.run("--op pbs").exit_code == 3);
  CHECK_THAT(gate.text_of("reports/compare-bench.xml"), mentions("<failure"));
}

TEST_CASE("the regression script never accepts a wrong result", "[compare]") {
  const Gate gate;
  REQUIRE(gate.run("--op pbs --accept").exit_code == 0);
  const std::string baseline = gate.text_of("the record/bench.json");
  CHECK(gate.run("--op pbs --accept", "off-by-one").exit_code == 1);
  CHECK(gate.text_of("the record/bench.json") == baseline);
  CHECK_THAT(gate.text_of("reports/verify.xml"), mentions("<failure"));
  CHECK_THAT(gate.text_of("reports/report.html"), mentions("Failures"));
}

TEST_CASE("the regression script gates what has no noise to measure", "[compare]") {
  const Gate gate;
  const std::string options = "--op bit-reverse --log-size 6 --thorough";
  REQUIRE(gate.run(options + " --accept", "none", "verify bench").exit_code == 0);
  CHECK(gate.run(options, "none", "verify bench").exit_code == 0);
}

TEST_CASE("the regression script fails a slower case only if it stays slower", "[compare]") {
  const Gate gate;
  const auto bench = [&] { return gate.run("--op pbs,keyswitch", "none", "bench"); };
  REQUIRE(gate.run("--op pbs,keyswitch --accept", "none", "bench").exit_code == 0);

  gate.edit_bench_results(kSlowFirstCase, kFirstMeasurement);
  const test::Outcome once = bench();
  CHECK(once.exit_code == 0);
  CHECK_THAT(once.out, mentions("again, 1 of") && !mentions("again, 2 of"));
  CHECK_THAT(once.err, mentions("kept 1 cases") && mentions("1 are left"));

  gate.edit_bench_results(kSlowCases);
  const test::Outcome always = bench();
  CHECK(always.exit_code == 3);
  CHECK_THAT(always.out, mentions("again, 2 of") && mentions("FAIL: slower"));
}

TEST_CASE("the regression script accepts no baseline that is too noisy", "[compare]") {
  const Gate gate;
  gate.edit_bench_results(kScatteredSamples);
  const test::Outcome outcome = gate.run("--op pbs --accept", "none", "bench");
  CHECK(outcome.exit_code == 3);
  CHECK_THAT(outcome.err, mentions("too noisy"));
  CHECK(gate.text_of("the record/bench.json").empty());

  gate.edit_bench_results(kScatteredSamples, kFirstMeasurement);
  CHECK(gate.run("--op pbs --accept", "none", "bench").exit_code == 0);
}

TEST_CASE("the regression script fails on a crash in a case that has no baseline", "[compare]") {
  const Gate gate;
  REQUIRE(gate.run("--op pbs --accept", "none", "bench").exit_code == 0);
  const test::Outcome outcome = gate.run("--op pbs --batch 3", "crash-at-batch-3", "bench");
  CHECK(outcome.exit_code == 4);
  CHECK_THAT(outcome.out, mentions("**Failed**") && !mentions("bench again"));
}

TEST_CASE("the regression script gives each command only the options that it takes", "[compare]") {
  const Gate gate;
  CHECK(gate.run("--op=pbs,ks-pbs modulus-switch --no-cpu-baseline --accept").exit_code == 0);
  CHECK_THAT(gate.text_of("the record/noise.json"), mentions("modulus-switch"));
  CHECK_THAT(gate.text_of("the record/bench.json"), mentions("ks-pbs"));

  const test::Outcome no_noise = gate.run("--op bit-reverse --log-size 6 --accept");
  CHECK(no_noise.exit_code == 0);
  CHECK_THAT(no_noise.out, !mentions("== noise"));
  CHECK(gate.run("--op keyswitch,ks-pbs --variant fft --accept").exit_code == 0);
  CHECK(gate.run("--op pbs,pbz --accept").exit_code == 2);
  CHECK(gate.run("--op --accept").exit_code == 2);
}

TEST_CASE("the regression script's help needs no build and no GPU", "[compare]") {
  const test::Outcome outcome = test::shell("BUILD=/absent scripts/regression.sh --help");
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("--accept"));
}

TEST_CASE("the regression script fails without a GPU", "[compare]") {
  const test::TemporaryDirectory reports;
  CHECK(test::shell(fmt::format("CUDA_VISIBLE_DEVICES= BUILD={} REPORTS={} scripts/regression.sh",
                                shell_word(test::built("fhegpu").parent_path()),
                                shell_word(reports.path())))
            .exit_code == 4);
}

}  // namespace fhegpu
