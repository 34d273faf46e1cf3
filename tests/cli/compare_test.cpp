#include <sstream>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/results.hpp"

namespace fhegpu {
namespace {

using test::timed_case;

harness::RunResults baseline() {
  return test::made_up_run({timed_case("toy", 1, 2), timed_case("toy", 32, 4)});
}

test::Outcome compare(const harness::RunResults& before, const harness::RunResults& now,
                      const std::string& options = {}) {
  const test::TemporaryDirectory directory;
  return test::fhegpu("compare " + test::save(directory, "a.json", before) + " " +
                      test::save(directory, "b.json", now) + " " + options);
}

test::Outcome compare_with(const harness::RunResults& current, const std::string& options = {}) {
  return compare(baseline(), current, options);
}

harness::RunResults with_samples(const std::vector<double>& samples_ms) {
  return test::made_up_run({test::sampled_case("toy", 1, samples_ms)});
}

/// A run whose memory and setup times are `factor` times the usual.
harness::RunResults with_costs(size_t factor) {
  harness::RunResults run = with_samples({2, 2, 2});
  if (auto& timing = run.cases[0].timing) {
    timing->scratch_bytes = 1000 * factor;
    timing->overheads = {.key_setup_ms = 5.0 * static_cast<double>(factor),
                         .first_call_ms = 3.0 * static_cast<double>(factor),
                         .device_bytes = 100'000'000 * factor};
  }
  return run;
}

harness::RunResults on_cpu(const CpuModel& cpu) {
  harness::RunResults run = baseline();
  run.context.gpu.reset();
  run.context.cpu = cpu;
  return run;
}

harness::RunResults with_second(const harness::CaseResult& result) {
  harness::RunResults run = baseline();
  run.cases[1] = result;
  return run;
}

harness::RunResults with_variance(double factor, size_t samples = 16000, double predicted = 1) {
  harness::CaseResult result = timed_case("toy", 32, 4);
  result.noise = {samples, 0x1p-30 * factor, 0x1p-30 * predicted, 1, 1};
  return with_second(result);
}

}  // namespace

TEST_CASE("a slowdown fails only past the threshold and with the samples' support", "[compare]") {
  const auto [milliseconds, jitter, options, exit_code, verdict] =
      GENERATE(table<double, double, std::string, int, std::string>({
          {4.08, 0.002, "", 0, "+2.0% | same"},
          {4.2, 0.002, "", 3, "+5.0% | FAIL: slower"},
          {4.2, 0.002, "--threshold 6", 0, "same"},
          {4.08, 0.002, "--threshold 1.5", 3, "slower"},
          {4.2, 0.1, "", 0, "unclear"},
          {3, 0.002, "", 0, "-25.0% | faster"},
      }));
  const test::Outcome outcome =
      compare_with(with_second(timed_case("toy", 32, milliseconds, jitter)), options);
  CHECK(outcome.exit_code == exit_code);
  CHECK_THAT(outcome.out, mentions(verdict));
}

TEST_CASE("a slowdown under a clock that was mostly held down does not fail", "[compare]") {
  const auto [throttled, exit_code] = GENERATE(table<size_t, int>({{5, 3}, {6, 0}}));
  harness::CaseResult result = timed_case("toy", 32, 5);
  if (result.timing) result.timing->throttled_samples = throttled;
  const test::Outcome outcome = compare_with(with_second(result));
  CHECK(outcome.exit_code == exit_code);
  CHECK_THAT(outcome.out, mentions("throttled samples"));
}

TEST_CASE("half as long again fails, however scattered or throttled the samples", "[compare]") {
  CHECK(compare(with_samples({200, 440, 204}), with_samples({400, 400, 400})).exit_code == 3);
  CHECK(compare(with_samples({200, 200, 200}), with_samples({190, 300, 400})).exit_code == 3);
  const test::Outcome unclear =
      compare(with_samples({200, 440, 204}), with_samples({300, 300, 300}));
  CHECK(unclear.exit_code == 0);
  CHECK_THAT(unclear.out, mentions("unclear (the baseline is too noisy"));

  harness::CaseResult throttled = timed_case("toy", 32, 40);
  if (throttled.timing) throttled.timing->throttled_samples = 11;
  CHECK(compare_with(with_second(throttled)).exit_code == 3);
  CHECK(compare_with(with_second(throttled), "--threshold 1000").exit_code == 0);
}

TEST_CASE("a run can be required to be steady enough for a baseline", "[compare]") {
  const harness::RunResults noisy = with_samples({200, 440, 204});
  CHECK(compare(noisy, noisy).exit_code == 0);
  const test::Outcome refused = compare(noisy, noisy, "--require-steady");
  CHECK(refused.exit_code == 3);
  CHECK_THAT(refused.out, mentions("FAIL: unsteady") && mentions("from 200 to 440 ms"));
  CHECK(compare_with(baseline(), "--require-steady").exit_code == 0);
}

TEST_CASE("a throttled run is no baseline", "[compare]") {
  harness::CaseResult result = timed_case("toy", 32, 8);
  if (result.timing) result.timing->throttled_samples = 11;
  const harness::RunResults throttled = with_second(result);
  const test::Outcome refused = compare(throttled, throttled, "--require-steady");
  CHECK(refused.exit_code == 3);
  CHECK_THAT(refused.out, mentions("11 of its 11 samples were throttled"));

  const harness::RunResults slower_code = with_second(timed_case("toy", 32, 5.2));
  CHECK_THAT(compare(throttled, slower_code).out,
             mentions("1 case was not gated") && !mentions("faster"));
  CHECK(compare(throttled, slower_code, "--require-baseline").exit_code == 3);
  CHECK(compare(throttled, with_second(timed_case("toy", 32, 9))).exit_code == 3);
}

TEST_CASE("cases without a baseline are counted, and fail on request", "[compare]") {
  const harness::RunResults one_case = test::made_up_run({timed_case("toy", 1, 2)});
  const test::Outcome outcome = compare(one_case, baseline());
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out.substr(0, outcome.out.find('\n')), mentions("1 case was not gated"));
  const test::Outcome required = compare(one_case, baseline(), "--require-baseline --json -");
  CHECK(required.exit_code == 3);
  CHECK(required.json()["not_gated"] == 1);
  CHECK(required.json()["cases"][1]["verdict"] == "no baseline");
}

TEST_CASE("a change is shown with its interval", "[compare]") {
  CHECK_THAT(compare(with_samples({9, 10, 11}), with_samples({11, 12, 13.5})).out,
             mentions("+0.0% to +50.0% | +20.0%"));
}

TEST_CASE("a comparison says what each run was, and what else has changed", "[compare]") {
  const auto run = [](const char* label, const char* version, const char* cuda, int clock_mhz) {
    harness::RunResults results = baseline();
    results.context.label = label;
    results.context.plugin_version = version;
    results.context.gpu = {
        .name = "Some GPU", .clock_mhz = clock_mhz, .driver = cuda, .toolkit = cuda};
    return results;
  };
  const harness::RunResults before = run("main", "1.0", "12.4", 1980);
  const test::Outcome outcome = compare(before, run("*mine*", "1.1", "13.0", 1755));
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("Baseline: main: cuda 1.0") &&
                              mentions("Current: \\*mine\\*: cuda 1.1") &&
                              mentions("driver's CUDA version changed from 12.4 to 13.0") &&
                              mentions("Toolkit changed") && mentions("from 1980 to 1755"));
  CHECK_THAT(compare(before, before).out, !mentions("Remark"));
}

TEST_CASE("other companions are refused where a case uses them", "[compare]") {
  const auto run = [](const char* op, int fewer_bits) {
    harness::RunResults results = baseline();
    results.cases[1].id.op = op;
    results.context.sets[0].companions.packing.storage_bits -= fewer_bits;
    return results;
  };
  const test::Outcome refused = compare(run("compress", 0), run("compress", 1));
  CHECK(refused.exit_code == 2);
  CHECK_THAT(refused.err, mentions("named toy, with other companions for compress"));
  CHECK(compare(run("compress", 0), run("compress", 1), "--force").exit_code == 0);
  CHECK(compare(run("squash", 0), run("squash", 1)).exit_code == 0);

  harness::RunResults without = run("compress", 0);
  without.context.sets[0].companions = {};
  CHECK(compare(without, run("compress", 0)).exit_code == 2);
  without.context.unrecorded_companions = {"toy"};
  const test::Outcome stored = compare(without, run("compress", 0));
  CHECK(stored.exit_code == 0);
  CHECK_THAT(stored.out, mentions("toy: one run does not record its companions"));
}

TEST_CASE("an unknown kind is answered with the kinds of the operations that were named", "[cli]") {
  const test::Outcome outcome = test::fhegpu("verify --kind max --op circuit");
  CHECK(outcome.exit_code == 2);
  CHECK_THAT(outcome.err, mentions("circuit has") && mentions("transfer") && !mentions("many-lut"));
}

TEST_CASE("a difference that the timer cannot resolve is no change", "[compare]") {
  const harness::RunResults before = with_samples({0.0010, 0.0010, 0.0010});
  const harness::RunResults a_tick_more = with_samples({0.0016, 0.0016, 0.0016});
  CHECK_THAT(compare(before, a_tick_more).out, mentions("1 same"));
  CHECK_THAT(compare(a_tick_more, before).out, mentions("1 same"));
  CHECK(compare(before, with_samples({0.0021, 0.0021, 0.0021})).exit_code == 3);
}

TEST_CASE("a slower tail is reported", "[compare]") {
  const harness::RunResults tailed = with_samples({4, 4, 40, 4, 4, 40, 4, 4, 40});
  const test::Outcome outcome = compare(with_samples({4, 4, 4}), tailed);
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("unclear (a slower tail") && mentions("10.0 times"));
  CHECK_THAT(compare(tailed, tailed).out, !mentions("tail"));
}

TEST_CASE("other costs are reported, and memory fails on request", "[compare]") {
  const test::Outcome outcome = compare(with_costs(1), with_costs(10));
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("scratch memory grew from 1000 to 10000 bytes") &&
                              mentions("device memory grew") &&
                              mentions("key setup grew from 5.0 to 50.0 ms") &&
                              mentions("first call grew") && mentions("1 passed with a remark"));
  CHECK_THAT(compare(with_costs(10), with_costs(1)).out, !mentions("grew"));
  CHECK(compare(with_costs(10), with_costs(11), "--memory-threshold 5").exit_code == 3);
  CHECK(compare(with_costs(10), with_costs(11), "--memory-threshold 15").exit_code == 0);
  CHECK(compare_with(baseline(), "--memory-threshold -1").exit_code == 2);

  harness::RunResults unmeasured = baseline();
  unmeasured.cases[0].noise.reset();
  CHECK_THAT(compare_with(unmeasured).out, mentions("has a variance, and this run has none"));
}

TEST_CASE("a crashed or unfinished run fails, whatever the baseline holds", "[compare]") {
  harness::RunResults crashed = baseline();
  crashed.cases.push_back({.id = {.op = "pbs", .params = "toy", .batch = 3},
                           .backend = "cuda",
                           .reason = "the plugin crashed",
                           .refused = true,
                           .replay = "fhegpu bench --batch 3"});
  const test::Outcome outcome = compare_with(crashed, "--junit -");
  CHECK(outcome.exit_code == 3);
  CHECK_THAT(outcome.out, mentions(">error: the plugin crashed\nreplay: fhegpu bench --batch 3"));
  CHECK(compare(crashed, crashed).exit_code == 3);
  crashed.cases.back().refused = false;
  CHECK(compare_with(crashed).exit_code == 0);

  harness::RunResults unfinished = baseline();
  unfinished.context.unfinished = 2;
  const test::Outcome stopped = compare_with(unfinished, "--junit -");
  CHECK(stopped.exit_code == 3);
  CHECK_THAT(stopped.out, mentions("failures=\"1\"") && mentions("2 cases were not run"));
  CHECK_THAT(stopped.err, mentions("**Failed**") && mentions("unfinished"));
  CHECK(compare_with(unfinished, "--json -").json()["passed"] == false);
}

TEST_CASE("only the slower cases are left to be measured again", "[compare]") {
  const test::TemporaryDirectory directory;
  const auto file = directory.path() / "again.json";
  CHECK(compare_with(with_second(timed_case("toy", 32, 5)),
                     "--remeasure " + harness::shell_word(file))
            .exit_code == 3);
  const auto again = nlohmann::json::parse(test::read_text(file));
  CHECK(again["context"]["unfinished"] == 1);
  REQUIRE(again["cases"].size() == 1);
  CHECK(again["cases"][0]["batch"] == 1);
  CHECK(
      compare_with(baseline(), fmt::format("--remeasure {0} --json {0}", harness::shell_word(file)))
          .exit_code == 2);
}

TEST_CASE("a verdict that cannot be printed is no pass", "[compare]") {
  CHECK(compare_with(baseline(), ">/dev/full").exit_code == 2);
  const test::Outcome lost_file = compare_with(baseline(), "--json /dev/full");
  CHECK(lost_file.exit_code == 2);
  CHECK_THAT(lost_file.out, mentions("2 same"));
}

TEST_CASE("the recorded baselines pass against themselves", "[compare]") {
  for (const char* file : {"bench.json", "noise.json"}) {
    const std::string path = std::string("results/nvidia-h100-80gb-hbm3/") + file;
    CHECK(test::fhegpu(fmt::format("compare {0} {0} --require-baseline --require-steady", path))
              .exit_code == 0);
  }
}

TEST_CASE("a wrong result outranks a missing case", "[compare]") {
  harness::RunResults current = baseline();
  current.cases[0].status = harness::Status::kSkipped;
  CHECK(compare_with(current).exit_code == 3);
  current.cases.erase(current.cases.begin());
  CHECK_THAT(compare_with(current).out, mentions("FAIL: missing"));
  current.cases.push_back(timed_case("toy", 7, 1));
  current.cases.back().status = harness::Status::kFail;
  const test::Outcome outcome = compare_with(current, "--junit -");
  CHECK(outcome.exit_code == 1);
  CHECK_THAT(outcome.out, mentions("tests=\"3\" failures=\"2\""));
}

TEST_CASE("noise fails when it has grown by more than chance or other keys explain", "[compare]") {
  CHECK(compare_with(with_variance(1.05)).exit_code == 0);
  CHECK(compare_with(with_variance(1.15)).exit_code == 1);
  CHECK(compare_with(with_variance(2, 30)).exit_code == 0);
  harness::RunResults heavier_key = with_variance(1.5, 16000, 1.4);
  heavier_key.context.seed = 2;
  CHECK(compare_with(heavier_key).exit_code == 0);
  heavier_key.cases = with_variance(1.5).cases;
  CHECK(compare_with(heavier_key).exit_code == 1);
}

TEST_CASE("only a variant that was asked for is part of a case", "[compare]") {
  harness::RunResults current = baseline();
  current.cases[0].variant = "latency";
  CHECK(compare_with(current).exit_code == 0);
  current.cases[0].requested_variant = "latency";
  const auto findings = compare_with(current, "--json -").json()["cases"];
  CHECK(findings[0]["verdict"] == "missing");
  CHECK(findings[2]["verdict"] == "new");
}

TEST_CASE("a change of configuration gets a remark, and passes", "[compare]") {
  harness::RunResults current = baseline();
  current.cases[0].variant = "latency";
  current.cases[0].configuration = "latency:cluster_blocks=2";
  const test::Outcome outcome = compare_with(current, "--json -");
  CHECK(outcome.exit_code == 0);
  CHECK(outcome.json()["cases"][0]["reason"] ==
        "the configuration changed from throughput to latency:cluster_blocks=2");
  CHECK_FALSE(outcome.json()["cases"][1].contains("reason"));
}

TEST_CASE("unlike runs are compared only when told to", "[compare]") {
  std::vector<harness::RunResults> runs(4, baseline());
  runs[0].context.gpu = backends::GpuDescription{};
  runs[1].context.gpu.reset();
  runs[2].context.sets[0].lwe_dimension += 1;
  runs[3].context.method.cache = backends::Cache::kWarm;
  const std::array causes{"devices", "devices", "named toy", "warm"};
  for (size_t i = 0; i < runs.size(); ++i) {
    const test::Outcome outcome = compare_with(runs[i]);
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, mentions(causes[i]) && mentions("--force"));
    CHECK(compare_with(runs[i], "--force").exit_code == 0);
  }
}

TEST_CASE("a GPU of the same name and another size is another device", "[compare]") {
  const auto card = [](size_t multiprocessors, size_t gigabytes) {
    harness::RunResults run = baseline();
    run.context.gpu = {.name = "Some GPU",
                       .multiprocessors = multiprocessors,
                       .memory_bytes = gigabytes << 30,
                       .driver = {},
                       .toolkit = {}};
    return run;
  };
  const test::Outcome outcome = compare(card(132, 80), card(60, 80));
  CHECK(outcome.exit_code == 2);
  CHECK_THAT(outcome.err, mentions("132 multiprocessors, and one with 60"));
  CHECK(compare(card(132, 80), card(132, 40)).exit_code == 2);
  CHECK(compare(card(132, 80), card(132, 79)).exit_code == 0);
  CHECK(compare(card(0, 0), card(132, 80)).exit_code == 0);

  harness::RunResults planned = card(132, 80);
  backends::GpuDescription as_ampere = planned.context.gpu.value_or(backends::GpuDescription{});
  as_ampere.planned_for = "sm_80";
  planned.context.gpu = as_ampere;
  CHECK_THAT(compare(card(132, 80), planned).err, mentions("Some GPU (planned for sm_80)"));
  CHECK(compare(planned, planned).exit_code == 0);
}

TEST_CASE("CPUs are told apart by their makers' numbers, where a file has them", "[compare]") {
  const auto read = [](const std::string& cpuinfo) {
    std::istringstream text(cpuinfo);
    return read_cpu_model(text);
  };
  const auto arm = [&](const std::string& part) {
    return read("processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: " + part + "\n\n");
  };
  const auto xeon = [&](const std::string& model) {
    return read("cpu family\t: 6\nmodel\t\t: " + model + "\nmodel name\t: Xeon\nbugs\t\t:\n");
  };
  CHECK(arm("0xd4f").name == "CPU implementer 0x41, part 0xd4f");
  CHECK(xeon("143").name == "Xeon");
  CHECK(read("").name == "CPU");

  const auto exit_code = [](const CpuModel& a, const CpuModel& b) {
    return compare(on_cpu(a), on_cpu(b)).exit_code;
  };
  CHECK(exit_code(arm("0xd4f"), arm("0xd4f")) == 0);
  CHECK(exit_code(arm("0xd4f"), arm("0xd0c")) == 2);
  CHECK(exit_code(xeon("143"), xeon("85")) == 2);
  CHECK(exit_code({"CPU", ""}, arm("0xd4f")) == 0);
  CHECK(exit_code({"Xeon", ""}, xeon("143")) == 0);
  CHECK(exit_code({"CPU", ""}, xeon("143")) == 2);
}

}  // namespace fhegpu
