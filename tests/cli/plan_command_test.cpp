// `fhegpu plan`, for named cards.

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

/// Runs `plan` without NVRTC or any tuning of the user's, so that every machine gives the same.
test::Outcome plan(const std::string& options) {
  const test::TemporaryDirectory directory;
  return test::fhegpu("plan " + options, test::hiding_nvrtc(directory) + " FHEGPU_CACHE_DIR=" +
                                             harness::shell_word(directory.path()));
}

}  // namespace

TEST_CASE("plan gives each case's kernel, waves, scratch, time and runners-up", "[plan]") {
  const test::Outcome outcome =
      plan("--params 2_2 --op pbs --batch 1,1056 --plan-for h100 --json -");
  REQUIRE(outcome.exit_code == 0);
  CHECK_THAT(outcome.err, mentions("chosen") && mentions("2.00 waves"));
  const nlohmann::json cases = outcome.json()["cases"];
  REQUIRE(cases.size() == 2);
  CHECK(cases[0]["configuration"] == "latency:cluster_blocks=2");
  CHECK(cases[1]["kernel"] == "throughput");
  CHECK(cases[1]["waves"] == 2);
  CHECK(cases[1]["scratch_bytes"] > 1056 * 918 * 4);
  CHECK_FALSE(cases[1].contains("note"));
  REQUIRE(!cases[1]["runners_up"].empty());
  for (const nlohmann::json& other : cases[1]["runners_up"]) {
    CHECK(other["predicted_ms"] > cases[1]["predicted_ms"]);
  }
}

TEST_CASE("without NVRTC a plan takes a general kernel and says why", "[plan]") {
  const test::Outcome outcome = plan(
      "--plan-for h100 --batch 1056 --only k2-n1024-l2 --json - --params " + test::kSampleShapes);
  REQUIRE(outcome.exit_code == 0);
  const nlohmann::json only = outcome.json()["cases"][0];
  CHECK(only["kernel"] == "resident");
  CHECK_THAT(only["note"].get<std::string>(),
             mentions("only precompiled kernels") && mentions("with NVRTC it would take"));
}

TEST_CASE("plan names a set that a variant cannot run, and goes on", "[plan]") {
  const test::Outcome outcome =
      plan("--plan-for sm_75 --variant integer --params 3_3 --params 2_2 --batch 1 --json -");
  CHECK(outcome.exit_code == 4);
  const nlohmann::json cases = outcome.json()["cases"];
  CHECK_THAT(cases[0]["reason"].get<std::string>(),
             mentions("integer bootstrap cannot run") && mentions("N up to 4096"));
  CHECK(cases[1]["variant"] == "integer");
}

}  // namespace fhegpu
