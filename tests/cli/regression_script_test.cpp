// scripts/regression.sh, on the tests' plugin. The threshold is so wide that no time can matter.

#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "tests/plugin/faults.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

class Gate {
 public:
  [[nodiscard]] test::Outcome run(const std::string& options, const std::string& fault = "none",
                                  const std::string& commands = {}) const {
    return test::shell(fmt::format(
        "{}={} COMMANDS='{}' BUILD={} RECORD={} REPORTS={} THRESHOLD=1e9 scripts/regression.sh "
        "--backend {} "
        "--params toy --batch 40 {}",
        test::plugin::kFaultVariable, fault, commands,
        shell_word(test::built("fhegpu").parent_path()),
        shell_word(directory_.path() / "the record"), shell_word(directory_.path() / "reports"),
        shell_word(test::built("libfaulty.so")), options));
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

TEST_CASE("the regression script fails without a GPU", "[compare]") {
  CHECK(test::shell(fmt::format("CUDA_VISIBLE_DEVICES= BUILD={} scripts/regression.sh",
                                shell_word(test::built("fhegpu").parent_path())))
            .exit_code == 4);
}

}  // namespace fhegpu
