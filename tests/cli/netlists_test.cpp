// `--circuit FILE`, under encryption.

#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "tests/plugin/conventional/arithmetic.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

constexpr const char* kBothFormats =
    " --circuit tests/data/netlists/adder.txt --circuit tests/data/netlists/corners.blif";

}  // namespace

TEST_CASE("netlists pass on every backend, and in a plugin with two operations", "[cli][netlist]") {
  const std::string command = fmt::format("verify --params toy{}", kBothFormats);
  CHECK_THAT(test::fhegpu(command).out, mentions("2 passed, 0 failed, 0 skipped"));
  CHECK_THAT(test::fhegpu(command + " --backend reference").out, mentions("2 passed, 0 failed"));
  CHECK_THAT(test::fhegpu_with_fault("keyswitch-and-bootstrap-only", command).out,
             mentions("2 passed, 0 failed"));
  CHECK_THAT(test::fhegpu(fmt::format("bench --params toy-drift --params toy-small-key "
                                      "--reproducible --streams 2{}",
                                      kBothFormats))
                 .out,
             mentions("4 passed, 0 failed, 0 skipped"));
}

TEST_CASE("netlists pass with no gate, no input, or an output that is hardly ever 1",
          "[cli][netlist]") {
  const std::string text = GENERATE(
      "0 2\n1 2\n1 2\n", ".outputs y\n.names y\n1\n",
      ".inputs a b c d e f g h i j k l m n\n.outputs y\n.names a b c d e f g h i j k l m n y\n"
      "10110100101101 1\n");
  const test::TemporaryDirectory directory;
  const std::string command =
      "verify --params toy --circuit " + harness::shell_word(directory.write("my file", text));
  for (const char* backend : {" --backend cpu", " --backend reference"}) {
    const test::Outcome outcome = test::fhegpu(command + backend);
    INFO(text << outcome.err);
    CHECK_THAT(outcome.out, mentions("1 passed, 0 failed, 0 skipped"));
  }
}

TEST_CASE("a failure names the first wrong gate, and its replay the file", "[cli][netlist]") {
  const test::Outcome outcome = test::fhegpu_with_fault(
      "keyswitch-adds-the-rows", "verify --params toy --circuit tests/data/netlists/adder.txt");
  CHECK(outcome.exit_code == 1);
  CHECK_THAT(outcome.out, mentions("round 1 of 4, at the gate on line 6") &&
                              mentions("--circuit tests/data/netlists/adder.txt"));
}

TEST_CASE("a boolean set runs netlists as gates, also in a plugin", "[cli][netlist]") {
  const std::string command = fmt::format("verify --params toy-bool{} --backend ", kBothFormats);
  for (const char* backend : {"cpu", "reference"})
    CHECK_THAT(test::fhegpu(command + backend).out, mentions("2 passed, 0 failed, 0 skipped"));
  const auto in_a_plugin = [&](const std::string& habit) {
    return test::fhegpu(command + harness::shell_word(test::built("libconventional.so")),
                        fmt::format("{}={}", test::conventional::kHabitsVariable, habit))
        .out;
  };
  CHECK_THAT(in_a_plugin("only-32"), mentions("2 passed, 0 failed, 0 skipped"));
  CHECK_THAT(in_a_plugin("skips-the-last-steps"), mentions("round 1 of 4, at the gate on line 6"));
}

TEST_CASE("bench keeps a netlist's file and size in its results", "[cli][netlist]") {
  const test::TemporaryDirectory directory;
  const std::string file = directory.path() / "bench.json";
  CHECK_THAT(test::fhegpu(fmt::format("bench --params toy{} --json {}", kBothFormats, file)).out,
             mentions("4 bootstraps in 4 rounds"));
  CHECK_THAT(test::fhegpu("report --format csv " + file).out,
             mentions(",rounds,circuit") && mentions(",4,4,tests/data/netlists/adder.txt"));
  CHECK(test::fhegpu(fmt::format("compare {0} {0}", file)).exit_code == 0);
}

TEST_CASE("a netlist that cannot run is an error that gives the reason", "[cli][netlist]") {
  const test::TemporaryDirectory directory;
  const std::string latch = directory.write("latch.blif", ".inputs a\n.latch a b\n");
  const auto [options, reason] = GENERATE_COPY(table<std::string, std::string>({
      {"--params toy --circuit " + latch, "latch.blif, line 2: a latch"},
      {"--params toy --circuit missing.txt", "missing.txt"},

      {std::string("--params toy --op pbs") + kBothFormats, "applies to no case"},
  }));
  const test::Outcome outcome = test::fhegpu("verify --list " + options);
  CHECK(outcome.exit_code == 2);
  CHECK_THAT(outcome.err, mentions(reason));
}

}  // namespace fhegpu
