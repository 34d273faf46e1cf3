#include "app/cli/commands.hpp"

#include <iterator>
#include <sstream>

#include "app/io/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"

namespace fhegpu {

using test::fhegpu;
using test::Outcome;

TEST_CASE("verify falls back to the cpu backend and says so", "[cli]") {
  const Outcome outcome = fhegpu("verify --params toy --seed 17");
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.err, mentions("no GPU") && mentions("cpu backend"));
  CHECK_THAT(outcome.out, mentions("seed 0x11") && mentions("pass  pbs") && mentions("0 failed"));
}

TEST_CASE("bench writes the documented keys and only them to standard output", "[cli]") {
  const Outcome outcome =
      fhegpu("bench --params params/toy.json --op pbs,keyswitch --batch 2,010,2 --json -");
  REQUIRE(outcome.exit_code == 0);
  const auto json = outcome.json();
  CHECK(json["format"] == 1);
  CHECK(json["context"]["seed"] == "0x74666865");
  CHECK(json["context"]["params"]["toy"]["polynomial_size"] == 256);
  REQUIRE(json["cases"].size() == 4);
  CHECK(json["cases"][1]["batch"] == 10);
  for (const auto& result : json["cases"]) {
    CHECK(result["params"] == "toy");
    CHECK(result["backend"] == "cpu");
    CHECK(result["status"] == "pass");
    CHECK(result["samples_ms"].size() >= 3);
    CHECK(result["key_setup_ms"] > 0);
    CHECK(result["first_call_ms"] > 0);
    const double items =
        result["per_second"].get<double>() * result["median_ms"].get<double>() / 1e3;
    CHECK_THAT(items, WithinAbs(result["batch"].get<double>(), 1e-3));
  }
  std::istringstream table(outcome.err);
  for (std::string line; std::getline(table, line);) {
    CHECK((line.size() <= 100 || line.starts_with("fhegpu:")));
  }
}

TEST_CASE("noise gives each stage with its interval and the failure probability", "[cli]") {
  const Outcome outcome = fhegpu("noise --params toy --batch 500 --json -");
  REQUIRE(outcome.exit_code == 0);
  CHECK_THAT(outcome.err, mentions("132 bits of security") && mentions("failure probability"));
  const auto cases = outcome.json()["cases"];
  REQUIRE(cases.size() == 3);
  for (const auto& result : cases) {
    CHECK(result["log2_variance_low"] < result["log2_variance"]);
    CHECK(result["log2_variance"] < result["log2_variance_high"]);
    CHECK_THAT(result["log2_variance"].get<double>(),
               WithinAbs(result["log2_predicted"].get<double>(), 0.5));
  }
  CHECK(cases[2]["log2_p_fail"] < -10);
}

TEST_CASE("bad usage and input exit with 2 and name the cause", "[cli]") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"", "verify"},
      {"verify --op psb", "psb"},
      {"verify --batch 0", "--batch"},
      {"verify --batch -1", "--batch"},
      {"verify --seed 0xg", "--seed"},
      {"verify --backend gpu", "expected auto"},
      {"verify --variant fast", "exact"},
      {"verify --params absent.json", "absent.json"},
      {"verify --params 2_2 --op keybundle", "multi-bit"},
      {"verify --json /absent/out.json", "/absent/out.json"},
      {"verify --json - --junit -", "both name"},
      {"verify --json /tmp/a --junit /tmp/./a", "both name"},
      {"verify --params toy --op pbs,keybundle", "keybundle"},
      {"verify --op keyswitch --variant exact", "--variant"},
      {"verify --op rng --in-place", "--in-place"},
      {"verify --op pbs --kind bool", "--kind bool"},
      {"verify --only 3_3", "--only"},
      {"verify --backend cpu --device 0", "--device"},
      {"verify --backend cpu --plan-for sm_80", "for the cuda backend"},
      {"bench --plan-for sm_70", "sm_75, sm_80, sm_86"},
      {"plan --plan-for v100", "t4, a100"},
      {"plan --plan-for h100 --op keyswitch", "--op"},
      {"plan --plan-for h100 --variant latency:blocks=2", "blocks=2"},
      {"plan --plan-for h100 --variant latency:cluster_blocks=-1", "not a number"},
      {"plan --plan-for h100 --variant fft", "expected one of throughput"},
      {"tune", "--params"},
      {"tune --params toy --variant staged", "--variant"},
      {"tune --params toy --time-limit 0", "--time-limit"},
      {"vectors write /tmp --params all", "one set"},
      {"vectors check /absent", "/absent"},
      {"verify --shard 0/2", "from 1 to N"},
      {"verify --shard 3/2", "from 1 to N"},
      {"verify --shard 2", "I/N"},
      {"verify --params toy --op keyswitch --shard 4/4", "only 3 cases"},
      {"verify --cases 0", "counted from 1"},
      {"verify --cases 3-2", "--cases 3-2"},
      {"verify --cases 1-", "--cases 1-"},
      {"verify --params toy --op keyswitch --batch 1,2 --cases 1-3", "only 2 cases"},
      {"verify --cases 1-3,2", "2 twice"},
      {"verify --time-limit 0", "--time-limit"},
      {"verify --time-limit nan", "--time-limit"},
      {"verify --params toy --resume", "--json"},
      {"verify --params params/toy.json --json params/toy.json", "also an input"},
      {"bench --warm-cache", "GPU"},
      {"compare absent.json absent.json", "absent.json"},
      {"compare a b --threshold -1", "--threshold"},
      {"compare params/toy.json params/toy.json", "not a result file"},
      {"report params/toy.json --format pdf", "pdf"},
  }));
  const Outcome outcome = fhegpu(arguments);
  INFO(arguments);
  CHECK(outcome.exit_code == 2);
  CHECK_THAT(outcome.err, mentions(cause));
}

TEST_CASE("what was asked for and cannot run exits with 4", "[cli]") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"verify --backend cuda", "no GPU"},
      {"bench --device 1", "no GPU"},
      {"bench --plan-for sm_89", "no GPU"},
      {"plan", "--plan-for h100"},
      {"tune --params toy", "no GPU"},
      {"verify --params tests/data/odd_shapes.json --only wide-digits --variant fft",
       "--only wide-digits --batch 1"},
      {"verify --params toy --op pbs,keygen", "takes its keys from the reference"},
      {"verify --op bit-reverse --log-size 36 --element-bytes 48 --batch 1024", "bytes needed"},
  }));
  const Outcome outcome = fhegpu(arguments);
  INFO(arguments);
  CHECK(outcome.exit_code == 4);
  CHECK_THAT(outcome.out + outcome.err, mentions(cause));
}

TEST_CASE("an interrupted run exits with 130 and still writes its file", "[cli]") {
  const Outcome outcome =
      fhegpu("verify --params 2_2 --params 2_2-mb4 --params 3_3 --op pbs --json -",
             "timeout --foreground --preserve-status --signal INT 1");
  CHECK(outcome.exit_code == 130);
  CHECK(outcome.json()["cases"].size() < 6);
}

TEST_CASE("a set whose bootstraps often fail gets a warning, though it declares no probability",
          "[cli]") {
  const std::string command = GENERATE("verify", "bench");
  const std::string options = " --backend cpu --op keyswitch --batch 1 --params ";
  CHECK_THAT(fhegpu(command + options + "tests/data/too_noisy.json").err, mentions("fails often"));
  CHECK_THAT(fhegpu(command + options + "toy").err, !mentions("fails often"));
}

TEST_CASE("a profiled case is checked and gets no time", "[cli]") {
  const std::string command = "bench --params toy --op pbs --batch 2 --profile";
  const Outcome outcome = fhegpu(command);
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("runs only once") && !mentions("/s"));
  CHECK(test::fhegpu_with_fault("off-by-one", command).exit_code == 1);
  CHECK(fhegpu(command + " --json -").exit_code == 2);
}

TEST_CASE("the time limit holds for a built-in backend too", "[cli]") {
  const std::string command = "verify --backend cpu --op pbs --json - ";
  CHECK(fhegpu(command + "--params toy --batch 1 --time-limit 600").exit_code == 0);
  const Outcome outcome = fhegpu(command + "--params 2_2 --batch 4096 --time-limit 1");
  CHECK(outcome.exit_code == 4);
  CHECK(outcome.json()["cases"][0]["reason"] == "the run reached the time limit of 1 s");
}

TEST_CASE("each command's help ends with examples that parse", "[cli]") {
  const std::string command = GENERATE("verify", "bench", "noise", "params", "vectors",
                                       "vectors write", "vectors check", "devices");
  const std::string help = fhegpu(command + " --help").out;
  std::vector<std::string> examples = io::lines_of(help.substr(help.find("Examples:\n")));
  std::erase(examples, "");
  examples.erase(examples.begin());
  CHECK((examples.size() == 2 || examples.size() == 3));
  for (const std::string& example : examples) {
    INFO(example);
    CHECK_THAT(example, mentions("fhegpu " + command));
    std::istringstream line(example);
    const std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
    std::vector<const char*> arguments;
    arguments.reserve(words.size());
    for (const std::string& word : words) arguments.push_back(word.c_str());
    CHECK(std::holds_alternative<cli::Action>(
        cli::parse_command_line(static_cast<int>(arguments.size()), arguments.data())));
  }
}

TEST_CASE("the version names the commit and CUDA", "[cli]") {
  CHECK_THAT(fhegpu("--version").out, mentions("commit ") && mentions("CUDA"));
}

TEST_CASE("params and devices answer without a GPU", "[cli]") {
  CHECK(fhegpu("params param_message_2_carry_2 --json -").json()["lwe_dimension"] == 918);
  CHECK(fhegpu("params --json -").json().size() == 77);
  CHECK_THAT(fhegpu("params 2_2-mb4").out, mentions("241 MB") && mentions("2^-134.3"));
  const Outcome devices = fhegpu("devices");
  CHECK(devices.exit_code == 0);
  CHECK_THAT(devices.out, mentions("no GPU"));
}

}  // namespace fhegpu
