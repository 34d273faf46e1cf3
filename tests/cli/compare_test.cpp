#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/results.hpp"

namespace fhegpu {
namespace {

using test::timed_case;

RunResults baseline() {
  return test::made_up_run({timed_case("toy", 1, 2), timed_case("toy", 32, 4)});
}

test::Outcome compare_with(const RunResults& current, const std::string& options = {}) {
  const test::TemporaryDirectory directory;
  return test::fhegpu("compare " + test::save(directory, "a.json", baseline()) + " " +
                      test::save(directory, "b.json", current) + " " + options);
}

RunResults with_second(const CaseResult& result) {
  RunResults run = baseline();
  run.cases[1] = result;
  return run;
}

RunResults with_variance(double factor, size_t samples = 16000, double predicted = 1) {
  CaseResult result = timed_case("toy", 32, 4);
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
  CaseResult result = timed_case("toy", 32, 5);
  if (result.timing) result.timing->throttled_samples = throttled;
  const test::Outcome outcome = compare_with(with_second(result));
  CHECK(outcome.exit_code == exit_code);
  CHECK_THAT(outcome.out, mentions("throttled samples"));
}

TEST_CASE("a wrong result outranks a missing case", "[compare]") {
  RunResults current = baseline();
  current.cases[0].status = Status::kSkipped;
  CHECK(compare_with(current).exit_code == 3);
  current.cases.erase(current.cases.begin());
  CHECK_THAT(compare_with(current).out, mentions("FAIL: missing"));
  current.cases.push_back(timed_case("toy", 7, 1));
  current.cases.back().status = Status::kFail;
  const test::Outcome outcome = compare_with(current, "--junit -");
  CHECK(outcome.exit_code == 1);
  CHECK_THAT(outcome.out, mentions("tests=\"3\" failures=\"2\""));
}

TEST_CASE("noise fails when it has grown by more than chance or other keys explain", "[compare]") {
  CHECK(compare_with(with_variance(1.05)).exit_code == 0);
  CHECK(compare_with(with_variance(1.15)).exit_code == 1);
  CHECK(compare_with(with_variance(2, 30)).exit_code == 0);
  RunResults heavier_key = with_variance(1.5, 16000, 1.4);
  heavier_key.context.seed = 2;
  CHECK(compare_with(heavier_key).exit_code == 0);
  heavier_key.cases = with_variance(1.5).cases;
  CHECK(compare_with(heavier_key).exit_code == 1);
}

TEST_CASE("only a variant that was asked for is part of a case", "[compare]") {
  RunResults current = baseline();
  current.cases[0].variant = "narrow";
  CHECK(compare_with(current).exit_code == 0);
  current.cases[0].requested_variant = "narrow";
  const auto findings = compare_with(current, "--json -").json()["cases"];
  CHECK(findings[0]["verdict"] == "missing");
  CHECK(findings[2]["verdict"] == "new");
}

TEST_CASE("unlike runs are compared only when told to", "[compare]") {
  std::vector<RunResults> runs(4, baseline());
  runs[0].context.gpu = GpuDescription{};
  runs[1].context.gpu.reset();
  runs[2].context.sets[0].lwe_dimension += 1;
  runs[3].context.method.cache = Cache::kWarm;
  const std::array causes{"devices", "devices", "named toy", "warm"};
  for (size_t i = 0; i < runs.size(); ++i) {
    const test::Outcome outcome = compare_with(runs[i]);
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, mentions(causes[i]) && mentions("--force"));
    CHECK(compare_with(runs[i], "--force").exit_code == 0);
  }
}

}  // namespace fhegpu
