#include <fmt/format.h>
#include <unistd.h>

#include "app/io/text.hpp"
#include "app/results/junit.hpp"
#include "app/results/report/table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/results.hpp"

namespace fhegpu {
namespace {

using test::timed_case;

const std::string kHostileName = "=1+1,\"<img src=x>\" | *a* [b](c) `d`";

/// Two backends on one GPU. The first has a failure, and a set whose name looks like markup.
class TwoRuns {
 public:
  TwoRuns() {
    harness::RunResults ours =
        test::made_up_run({timed_case("toy", 1, 2), timed_case("toy", 4096, 50),
                           timed_case(kHostileName, 1, 3), timed_case(kHostileName, 32, 5)});
    ours.cases.push_back(
        {.id = {.op = "keyswitch", .params = kHostileName},
         .backend = "cuda",
         .status = harness::Status::kFail,
         .reason = "keyswitch: 1 of 11 words differ",
         .diff = harness::Diff{.stage = "keyswitch",
                               .summary = {},
                               .first = {{"word 3", "0x1", "0x2"}},
                               .patterns = {"sign flipped"}},
         .replay = "fhegpu verify --params " + std::string(300, 'x') + kHostileName});
    harness::RunResults theirs =
        test::made_up_run({timed_case("toy", 4096, 200), timed_case("toy", 64, 9)});
    theirs.context.backend = "peer";
    first = test::save(directory, "ours.json", ours);
    both = first + " " + test::save(directory, "theirs.json", theirs);
  }

  test::TemporaryDirectory directory;
  std::string first;
  std::string both;
};

}  // namespace

TEST_CASE("Markdown puts runs side by side and keeps names as text", "[report]") {
  const TwoRuns runs;
  const std::string text = test::fhegpu("report --format markdown " + runs.both).out;
  CHECK_THAT(text, mentions("cuda latency | cuda throughput | peer latency | peer throughput") &&
                       mentions("50.0 ms |        81,920/s |       200 ms |        20,480/s") &&
                       mentions(R"(\<img src=x\>" \| \*a\* \[b\](c) \`d\`)") &&
                       mentions("\n    pattern: sign flipped\n"));
  CHECK(results::report::markdown_escaped("2_2 _a_") == "2_2 \\_a\\_");
  CHECK_THAT(test::fhegpu("report --format markdown --params toy --batch 64 " + runs.both).out,
             mentions("9.00 ms") && !mentions("img") && !mentions("4096"));
}

TEST_CASE("two runs have a ratio wherever both timed a case", "[report]") {
  const TwoRuns runs;
  const auto report = [](const std::string& format, const std::string& files) {
    return test::fhegpu(fmt::format("report --format {} {}", format, files)).out;
  };
  CHECK_THAT(report("markdown", runs.both),
             mentions("cuda speed-up over peer |") && mentions(" 4.00x |"));
  CHECK_THAT(report("html", runs.both),
             mentions(">cuda speed-up over peer</th>") && mentions(">4.00x</td>"));
  const auto lines = io::lines_of(report("csv", runs.both));
  REQUIRE(lines.size() == 8);
  CHECK(lines[0].ends_with(",reason,log2_detectable,first_run_speedup\r"));
  CHECK(lines[6].ends_with(",4\r"));
  CHECK(lines[7].ends_with(",-29,\r"));
  CHECK_THAT(report("csv", runs.first), !mentions("speedup"));

  harness::RunResults other_set = test::made_up_run({timed_case("toy", 4096, 200)});
  if (GENERATE(true, false)) {
    other_set.context.sets[0].lwe_dimension += 1;
  } else {
    other_set.context.sets[0].companions.drift = {100, 0x1p58, 10, 1e-7};
  }
  CHECK_THAT(report("markdown", runs.first + " " + test::save(runs.directory, "b.json", other_set)),
             mentions("200 ms") && !mentions("4.00x"));
}

TEST_CASE("shards merge only if each is there as often as the others", "[report]") {
  const test::TemporaryDirectory directory;
  const auto merge = [&](std::initializer_list<const char*> shards) {
    std::string files;
    size_t batch = 0;
    for (const char* shard : shards) {
      harness::RunResults part = test::made_up_run({timed_case("toy", ++batch, 1)});
      part.context.shard = shard;
      files += test::save(directory, std::to_string(batch), part) + " ";
    }
    return test::fhegpu("report --format json " + files);
  };
  const test::Outcome twice = merge({"1/2", "1/2"});
  CHECK(twice.exit_code == 2);
  CHECK_THAT(twice.err, mentions("2 files are shard 1/2") && mentions("2/2 is missing"));
  CHECK(merge({"1/2", "2/2", "2/2", "2/2"}).exit_code == 2);
  CHECK(merge({"1/2", "3/2"}).exit_code == 2);
  CHECK(merge({"2/2", "1/2"}).exit_code == 0);
  CHECK(merge({"1/2", "2/2", "1/2", "2/2", ""}).exit_code == 0);
}

TEST_CASE("a run of thousands of sets can be merged, reported and compared", "[report]") {
  harness::RunResults run = test::made_up_run({});
  for (size_t i = 0; i < 4100; ++i) {
    run.context.sets.push_back(run.context.sets[0]);
    run.context.sets.back().name = std::to_string(i);
    run.cases.push_back(timed_case(std::to_string(i), 1, 2));
  }
  const test::TemporaryDirectory directory;
  const std::string file = test::save(directory, "many.json", run);
  const auto merged = test::fhegpu("report --format json " + file).json();
  CHECK(merged["context"]["params"].size() == 4101);
  CHECK(merged["cases"].size() == 4100);
  CHECK_THAT(test::fhegpu(fmt::format("compare {0} {0}", file)).out, mentions("4100 same"));
}

TEST_CASE("JUnit is green only for a whole run that checked something", "[report]") {
  harness::RunResults run = test::made_up_run({timed_case("toy", 1, 2)});
  CHECK_THAT(results::results_junit(run), mentions(R"(tests="1" failures="0" errors="0")"));
  run.context.unfinished = 1;
  CHECK_THAT(results::results_junit(run),
             mentions(R"(errors="1")") && mentions("1 case was not run"));
  run.context.unfinished = 0;
  run.cases[0].status = harness::Status::kSkipped;
  CHECK_THAT(results::results_junit(run),
             mentions(R"(errors="1")") && mentions("no case was checked"));
}

TEST_CASE("a JUnit body starts with the reason, in characters that XML allows", "[report]") {
  harness::RunResults run = test::made_up_run({timed_case("a\uFFFF\uFFFE\u009Bé", 1, 2)});
  run.cases[0].status = harness::Status::kFail;
  run.cases[0].reason = "3 words differ";
  run.cases[0].replay = "fhegpu verify";
  CHECK_THAT(results::results_junit(run),
             mentions(">3 words differ\nreplay: fhegpu verify") && mentions("a\uFFFD\uFFFD??é"));
}

TEST_CASE("the result commands' help ends with their own examples", "[report]") {
  for (const std::string command : {"compare", "report"}) {
    const std::string help = test::fhegpu(command + " --help").out;
    CHECK_THAT(help, mentions("Examples:") && mentions("fhegpu " + command + " ") &&
                         !mentions("fhegpu verify"));
  }
}

TEST_CASE("only runs that share a backend and a device are named by their files", "[report]") {
  const TwoRuns runs;
  const std::string again =
      test::save(runs.directory, "again.json", test::made_up_run({timed_case("toy", 1, 2)}));
  CHECK_THAT(test::fhegpu(fmt::format("report --format markdown {} {}", runs.both, again)).out,
             mentions("ours latency") && mentions("peer latency") && mentions("again latency"));
}

TEST_CASE("a report shows the variance at which a case fails, and names a run by its label",
          "[report]") {
  const test::TemporaryDirectory directory;
  harness::RunResults run = test::made_up_run({timed_case("toy", 1, 2), timed_case("toy", 2, 2)});
  run.context.label = "my branch";
  run.context.plugin_version = "0.9";
  // The first variance is above the limit by no more than chance allows, and the second is zero.
  run.cases[0].noise = {100, 0x1p-30, 0x1p-32, 0x1p-31, 0x1p-29};
  run.cases[1].noise = {100, 0, 0x1p-32, 0x1p-31, 0x1p-29};
  const std::string page =
      test::fhegpu("report --format markdown " + test::save(directory, "a.json", run)).out;
  CHECK_THAT(page, mentions("fails above") && mentions("-29.00") && !mentions("-31.00"));
  CHECK_THAT(page, mentions("no noise") && !mentions("-256") && !mentions("inf"));
  CHECK_THAT(page, mentions("\n| my branch") && mentions("| 0.9"));
}

TEST_CASE("CSV has a row for each case and no formula", "[report]") {
  const TwoRuns runs;
  const auto lines = io::lines_of(test::fhegpu("report --format csv " + runs.both).out);
  REQUIRE(lines.size() == 8);
  CHECK(std::ranges::count(lines[1], ',') == std::ranges::count(lines[0], ','));
  CHECK_THAT(lines[2],
             mentions("pbs,toy,,4096,,,,throughput,pass,50,") && mentions(",81920,bootstraps,"));
  CHECK_THAT(lines[3], mentions(R"(,"'=1+1,""<img src=x>"" |)"));
  CHECK(std::ranges::count(lines[5], ',') == std::ranges::count(lines[3], ','));
}

TEST_CASE("Google Benchmark JSON has each sample as a repetition", "[report]") {
  const TwoRuns runs;
  const auto benchmarks =
      test::fhegpu("report --format google-benchmark " + runs.first).json()["benchmarks"];
  REQUIRE(benchmarks.size() == 4 * 12);
  CHECK(benchmarks[0]["name"] == "pbs/toy/batch/1");
  CHECK(benchmarks[11]["name"] == "pbs/toy/batch/1_median");
  CHECK(benchmarks[11]["real_time"] == 2);
  CHECK_THAT(test::fhegpu("report --format google-benchmark " + runs.both).err,
             mentions("backends differ"));
}

TEST_CASE("Google Benchmark JSON has as many rows for one case as for another", "[report]") {
  const test::TemporaryDirectory directory;
  const harness::RunResults run =
      test::made_up_run({test::sampled_case("toy", 1, {9, 8, 7, 6, 5, 4, 3, 2, 1}),
                         test::sampled_case("toy", 2, {30, 10, 20})});
  const auto json =
      test::fhegpu("report --format google-benchmark " + test::save(directory, "a.json", run))
          .json();
  std::vector<double> times;
  for (const auto& row : json["benchmarks"]) {
    times.push_back(row["real_time"]);
    CHECK(row["repetitions"] == 3);
  }
  CHECK(times == std::vector<double>{8, 5, 2, 5, 30, 10, 20, 20});
}

TEST_CASE("a report does not replace a result file", "[report]") {
  const TwoRuns runs;
  CHECK(test::fhegpu(fmt::format("report {0} --format html --out {0}", runs.first)).exit_code == 2);
  CHECK_THAT(test::fhegpu("report --format svg " + runs.first).out, mentions("pbs: throughput"));
}

TEST_CASE("the HTML report fits a wide and a narrow browser and keeps names as text", "[report]") {
  if (test::shell("command -v chromium").exit_code != 0) test::skip("no chromium on the PATH");
  const TwoRuns runs;
  runs.directory.write("report.html", test::fhegpu("report --format html " + runs.both).out);
  const auto page = runs.directory.write("frames.html", R"(<!DOCTYPE html>
<iframe src="report.html" width="1280" height="900"></iframe>
<iframe src="report.html" width="360" height="900"></iframe>
<script>
onload = () => document.body.textContent = [...document.querySelectorAll('iframe')].map(frame => {
  const page = frame.contentDocument, root = page.documentElement;
  const [a, b] = [...page.querySelectorAll('svg')].map(svg => svg.getBoundingClientRect());
  const named = [...page.querySelectorAll('td, pre, text')].filter(e => e.textContent.includes('img'));
  return `fits ${root.scrollWidth <= root.clientWidth}, beside ${a.top == b.top}, ` +
         `dots ${page.querySelectorAll('circle').length}, names ${named.length}, ` +
         `markup ${page.querySelectorAll('img, script, link, a').length}`;
}).join('; ');
</script>)");
  const test::Outcome outcome = test::shell(fmt::format(
      "chromium --headless --disable-gpu --no-first-run --disable-background-networking "
      "--disable-component-update --allow-file-access-from-files {} --user-data-dir={} --dump-dom "
      "{}",
      geteuid() == 0 ? "--no-sandbox" : "", harness::shell_word(runs.directory.path() / "profile"),
      harness::shell_word("file://" + page.string())));
  CHECK_THAT(outcome.out, mentions("fits true, beside true, dots 12, names 7, markup 0; "
                                   "fits true, beside false, dots 12, names 7, markup 0"));
}

}  // namespace fhegpu
