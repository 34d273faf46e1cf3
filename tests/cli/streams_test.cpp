// `--reproducible` and `--streams` as a user meets them, on the host's backends and on the test
// plugin, whose planted faults they must catch.

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"

namespace fhegpu {
namespace {

using test::fhegpu;
using test::fhegpu_with_fault;
using test::Outcome;

const std::string kTiny = " --params toy-tiny --json -";

}  // namespace

TEST_CASE("verify holds a plugin to its promise of reproducible words", "[reproducible]") {
  const std::string operation = GENERATE("pbs", "ks-pbs", "pbs --kind many-lut", "decompress",
                                         "squash", "circuit --bits 2 --kind add");
  const std::string verify = "verify --batch 5 --op " + operation + kTiny;
  INFO(operation);
  const Outcome kept = fhegpu_with_fault("promises", verify);
  REQUIRE(kept.exit_code == 0);
  CHECK(kept.json()["cases"][0]["reproducible"] == true);

  // Each fault changes the lowest bits of a body, which no other check can see.
  for (const auto& [fault, stage] : {std::pair{"promises-but-depends-on-batch", "at batch 1"},
                                     {"promises-but-depends-on-state", "on two streams"}}) {
    INFO(fault);
    const Outcome broken = fhegpu_with_fault(fault, verify);
    REQUIRE(broken.exit_code == 1);
    CHECK(broken.json()["cases"][0]["diff"]["stage"] == std::string("the same words ") + stage);
  }
}

TEST_CASE("words that depend on the position in the batch are caught", "[reproducible]") {
  const size_t batch = GENERATE(1, 2, 5, 8);
  const Outcome outcome =
      fhegpu_with_fault("promises-but-depends-on-position",
                        fmt::format("verify --op pbs --batch {}{}", batch, kTiny));
  CHECK(outcome.exit_code == 1);
  CHECK_THAT(outcome.err, mentions("the position in the batch"));
}

TEST_CASE("scratch that two streams share is caught", "[reproducible]") {
  // A batch of one has only one input to repeat, so the other stream must have inputs of its own.
  const Outcome outcome =
      fhegpu_with_fault("promises-but-shares-scratch",
                        fmt::format("verify --op pbs --batch {}{}", GENERATE(1, 5), kTiny));
  REQUIRE(outcome.exit_code == 1);
  CHECK(outcome.json()["cases"][0]["diff"]["stage"] == "the same words on two streams");
}

TEST_CASE("a plugin without the promise is held to it only on request", "[reproducible]") {
  const std::string arguments = GENERATE("verify", "bench") + (" --op pbs --batch 5" + kTiny);
  const Outcome usual = fhegpu_with_fault("depends-on-batch", arguments);
  CHECK(usual.exit_code == 0);
  CHECK_FALSE(usual.json()["cases"][0].contains("reproducible"));

  const Outcome asked = fhegpu_with_fault("depends-on-batch", arguments + " --reproducible");
  REQUIRE(asked.exit_code == 1);
  CHECK(asked.json()["context"]["reproducible"] == true);
  CHECK_THAT(asked.json()["cases"][0]["replay"].get<std::string>(), mentions("--reproducible"));
}

TEST_CASE("bench counts the work of all streams", "[streams]") {
  const std::string bench = "bench --op pbs --batch 3 --streams 1,4" + kTiny;
  const Outcome outcome = GENERATE(true, false) ? fhegpu(bench + " --backend cpu")
                                                : fhegpu_with_fault("many-states", bench);
  REQUIRE(outcome.exit_code == 0);
  const nlohmann::json cases = outcome.json()["cases"];
  const auto items_of = [](const nlohmann::json& timed) {
    return timed["per_second"].get<double>() * timed["median_ms"].get<double>() / 1e3;
  };
  CHECK_FALSE(cases[0].contains("streams"));
  CHECK_THAT(items_of(cases[0]), WithinAbs(3, 1e-3));
  CHECK(cases[1]["streams"] == 4);
  CHECK(cases[1]["batch"] == 3);
  CHECK_THAT(items_of(cases[1]), WithinAbs(12, 1e-3));
}

TEST_CASE("bench checks the output of every stream", "[streams]") {
  for (const auto& [fault, stage] : {std::pair{"wrong-in-the-third-state", "call on stream 2"},
                                     {"wrong-later-in-the-third-state", "timed run on stream 2"}}) {
    const Outcome outcome =
        fhegpu_with_fault(fault, "bench --op pbs --batch 3 --streams 3" + kTiny);
    REQUIRE(outcome.exit_code == 1);
    const nlohmann::json failed = outcome.json()["cases"][0];
    CHECK(failed["diff"]["stage"] == stage);
    CHECK_FALSE(failed.contains("median_ms"));
    CHECK_THAT(failed["replay"].get<std::string>(), mentions("--streams 3"));
  }
}

TEST_CASE("streams that cannot be had are refused", "[streams]") {
  const Outcome too_many = fhegpu_with_fault("", "bench --op pbs --streams 3" + kTiny);
  CHECK(too_many.exit_code == 4);
  CHECK_THAT(too_many.err, mentions("most_states"));

  const Outcome no_ciphertexts = fhegpu("bench --backend cpu --op rng --streams 2");
  CHECK(no_ciphertexts.exit_code == 2);
  CHECK_THAT(no_ciphertexts.err, mentions("operations on ciphertexts"));
  CHECK(fhegpu("bench --backend cpu --streams 0").exit_code == 2);
}

TEST_CASE("comparisons and reports tell streams and reproducible runs apart", "[streams]") {
  const test::TemporaryDirectory folder;
  const auto bench = [&](const char* name, const char* options) {
    const std::string file = folder.path() / name;
    REQUIRE(
        fhegpu(fmt::format("bench --backend cpu --params toy-tiny --op pbs --batch 2 {} --json {}",
                           options, file))
            .exit_code == 0);
    return " " + file;
  };
  const std::string one = bench("one.json", "");
  const std::string two = bench("two.json", "--streams 2 --reproducible");

  const Outcome compared = fhegpu("compare --json -" + one + two);
  CHECK(compared.exit_code != 0);
  CHECK_THAT(compared.err, mentions("only the current run has --reproducible"));
  CHECK_THAT(fhegpu("report --format markdown" + two).out, mentions("on 2 streams"));
  CHECK_THAT(fhegpu("report --format csv" + one + two).out, mentions(",streams,reproducible"));
  CHECK_THAT(fhegpu("report --format json" + one + two).err,
             mentions("only one has --reproducible"));
}

TEST_CASE("plan shows both options", "[streams]") {
  const auto plan = [](const std::string& options) {
    return fhegpu("plan --batch 32 --plan-for h100 --json - " + options).json()["cases"][0];
  };
  CHECK(plan("--params 2_2-mb4")["reproducible"] == true);
  CHECK(plan("--params 2_2 --streams 16")["kernel"] == "throughput");
  CHECK(plan("--params 2_2 --streams 16")["streams"] == 16);
  CHECK(plan("--params 2_2 --reproducible")["reproducible"] == true);
  CHECK(plan("--params bool")["reproducible"] == false);
}

}  // namespace fhegpu
