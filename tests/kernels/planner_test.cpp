// The planner's choice among the bootstrap's configurations, and how tuning bears on it.

#include "kernels/bootstrap/planner.hpp"

#include <map>
#include <set>

#include "app/backends/library_terms.hpp"
#include "app/noise/steps.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/instances.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

using test::card;

BootstrapShape shape_of(const Parameters& set) { return backends::kernel_set(set).bootstrap; }
BootstrapShape shape_of(const std::string& name) { return shape_of(test::set_named(name)); }

std::string choice(const char* set, size_t batch, const char* on) {
  return Planner(shape_of(set), card(on)).plan(batch).chosen.configuration.text();
}

PlanningResources without_compiler() {
  return {.why_no_compiler = [] { return "there is no compiler"; }};
}

}  // namespace

TEST_CASE("the planner changes kernel with the batch", "[planner]") {
  // `bench` on an H100 shows each of these to be the fastest by a clear margin.
  CHECK(choice("2_2", 66, "h100") == "latency:cluster_blocks=2");
  CHECK(choice("2_2", 132, "h100") == "latency:cluster_blocks=1");
  CHECK(choice("2_2", 264, "h100") == "throughput:ciphertexts=2:reproducible=1");
  CHECK(choice("2_2", 528, "h100") == "throughput:ciphertexts=4");
  CHECK(choice("2_2-mb4", 32, "h100") == "latency:cluster_blocks=2");
  CHECK(choice("2_2-mb4", 66, "h100") == "latency:cluster_blocks=1");
  CHECK(choice("2_2-mb4", 240, "h100") == "throughput:cluster_blocks=4:ciphertexts=8");
  CHECK(choice("2_2-mb4", 528, "h100") == "throughput:cluster_blocks=2:ciphertexts=8");
  CHECK(choice("4_4", 1, "h100") == "staged");
  CHECK_THROWS_AS(Planner(shape_of("2_2"), card("a100"), Variant::parse("throughput")), NoKernel);
  CHECK_THROWS_WITH(Planner(shape_of("wide-digits"), card("h100")), mentions("36 bits"));
}

TEST_CASE("the planner follows the card", "[planner]") {
  CHECK(choice("2_2", 4096, "b200") == "throughput:ciphertexts=4");
  CHECK_THAT(choice("3_3", 4096, "b200"), mentions("fixed-shape:cluster_blocks"));
  CHECK_THAT(choice("2_2", 4096, "a100"), mentions("fixed-shape"));
  CHECK(choice("3_3", 1, "a100") == "staged");
  // An L4's memory is too slow to write keybundles for a large batch and read them back.
  const BootstrapPlan on_l4 = Planner(shape_of("2_2-mb4"), card("l4")).plan(4096);
  CHECK(on_l4.chosen.configuration.settings.reads_bundles == 0);
  CHECK(on_l4.scratch_bytes() < 100'000'000);
}

TEST_CASE("cards with little FP64 get the integer bootstrap up to N = 4096", "[planner]") {
  for (const Parameters& set : test::sets_in("all")) {
    INFO(set.name);
    for (const char* name : {"rtx4090", "l4", "t4", "rtx5090"}) {
      INFO(name);
      CHECK((Planner(shape_of(set), card(name)).key_form().primes > 0) ==
            (set.polynomial_size <= 4096));
    }
    CHECK(Planner(shape_of(set), card("a100")).key_form().primes == 0);
    CHECK(shape_of(set).primes == fhegpu::noise::integer_primes(set));
  }
  CHECK_THROWS_AS(Planner(shape_of("3_3"), card("h100"), Variant::parse("integer")), NoKernel);
}

TEST_CASE("narrow digits get a kernel with symmetric ones if the FFT's error counts", "[planner]") {
  const auto kernel_for = [](Decomposition pbs) {
    Parameters set = test::set_named("2_2");
    set.pbs = pbs;
    return Planner(shape_of(set), card("h100")).plan(2112).chosen.configuration.kernel;
  };
  CHECK(kernel_for({4, 12}) != Kernel::kFixedShape);
  // The decomposition's rounding hides the FFT's error, or the digits' mean is small beside them.
  CHECK(kernel_for({4, 6}) == Kernel::kFixedShape);
  CHECK(kernel_for({8, 6}) == Kernel::kFixedShape);
}

TEST_CASE("the library and the noise model count the same primes", "[planner]") {
  std::set<u32> counts;
  for (size_t index = 0; index < 60; ++index) {
    const Parameters set = test::random_instance(backends::Planning::for_card("h100"), index).set;
    CHECK(shape_of(set).primes == fhegpu::noise::integer_primes(set));
    counts.insert(shape_of(set).primes);
  }
  CHECK(counts == std::set<u32>{2, 3});
}

TEST_CASE("the built-in sets never ask for a compiler on the cards that were tuned", "[planner]") {
  bool was_asked = false;
  const PlanningResources resources{.why_no_compiler = [&] {
    was_asked = true;
    return "";
  }};
  for (const Parameters& set : test::sets_in("all")) {
    // The sets toy-* have odd shapes on purpose.
    if (set.name.starts_with("toy-")) continue;
    for (const char* name : {"h100", "b200", "a100", "rtx4090"}) {
      INFO(set.name << " on " << name);
      const Planner planner(shape_of(set), card(name), {}, resources);
      REQUIRE_FALSE(was_asked);
    }
  }
}

TEST_CASE("without a compiler the general kernels run, and the planner says so", "[planner]") {
  for (const Parameters& set : test::sets_in(test::kSampleShapes)) {
    for (const char* name : {"h100", "rtx4090"}) {
      INFO(set.name << " on " << name);
      const Planner planner(shape_of(set), card(name), {}, without_compiler());
      CHECK(std::ranges::none_of(planner.ranked(1056), &Candidate::needs_compiler));
      const Candidate otherwise = Planner(shape_of(set), card(name)).plan(1056).chosen;
      if (otherwise.needs_compiler) CHECK_THAT(planner.note(), mentions("there is no compiler"));
    }
  }
  const Parameters own = test::sets_in(test::kSampleShapes).at(0);
  CHECK_THROWS_WITH(
      Planner(shape_of(own), card("h100"), Variant::parse("integer"), without_compiler()),
      mentions("there is no compiler"));
}

TEST_CASE("each listed configuration's text asks for just that configuration", "[planner]") {
  for (const char* name : {"2_2", "2_2-mb3", "bool"}) {
    for (const char* variant : {"", "exact", "integer"}) {
      const Planner all(shape_of(name), card("h100"), Variant::parse(variant), {},
                        Planner::Scope::kAll);
      std::set<std::string> texts;
      for (const Candidate& candidate : all.ranked(100)) {
        const std::string text = candidate.configuration.text();
        INFO(name << " " << text);
        const auto found = Planner(shape_of(name), card("h100"), Variant::parse(text)).ranked(100);
        REQUIRE(found.size() == 1);
        REQUIRE(found[0].configuration == candidate.configuration);
        REQUIRE(texts.insert(text).second);
      }
    }
  }
}

TEST_CASE("settings that a kernel cannot run are refused", "[planner]") {
  const std::string base = "fixed-shape:column_radix=16:key_prefetch_depth=4";
  CHECK_NOTHROW(Planner(shape_of("2_2"), card("h100"), Variant::parse(base)));
  CHECK_THROWS_WITH(
      Planner(shape_of("2_2"), card("h100"), Variant::parse("fixed-shape:ciphertexts=2")),
      mentions("column_radix must be"));
  for (const auto& [name, member] : kSettingNames) {
    for (const char* value : {"=999999999", "=1000"}) {
      const std::string text = base + ":" + std::string(name) + value;
      // A block may have threads to spare.
      if (text.ends_with("least_threads=1000")) continue;
      INFO(text);
      CHECK_THROWS_AS(Planner(shape_of("2_2"), card("h100"), Variant::parse(text)), NoKernel);
    }
    if (Settings{}.*member == 0) continue;
    CHECK_THROWS_AS(Planner(shape_of("2_2"), card("h100"),
                            Variant::parse(base + ":" + std::string(name) + "=0")),
                    NoKernel);
  }
  for (const char* text :
       {"latency:exact", "exact:ciphertexts=2", "staged:resident", "latency:cluster_blocks"}) {
    CHECK_THROWS_AS(Variant::parse(text), InvalidArgument);
  }
}

TEST_CASE("every built-in row is a precompiled configuration that the GPU tests reach",
          "[planner]") {
  const backends::Planning planning = backends::Planning::for_card("h100");
  std::set<std::string> rows;
  for (TuningRow row : built_in_rows()) {
    row.batch = row.step_nanoseconds = 0;
    rows.insert(row.text());
  }
  const std::vector<test::Instance> instances = test::built_in_instances(planning);
  CHECK(instances.size() == rows.size());
  for (const test::Instance& instance : instances) {
    INFO(instance.set.name);
    CHECK(rows.contains(planning.row(instance.set, instance.configuration, 0, 0)));
    CHECK_FALSE(
        planning.rank(instance.set, instance.configuration, 1).candidates[0].needs_compiler);
  }
}

TEST_CASE("at the batch of a built-in row, an H100 gets the fastest row", "[planner]") {
  for (const char* name : {"2_2", "2_2-mb3", "1_1-mb2", "1_1-mb3-cpu", "3_3-mb4", "bool"}) {
    const Planner planner(shape_of(name), card("h100"));
    const StepShape step = StepShape::of(shape_of(name), planner.key_form());
    std::map<u32, TuningRow> fastest;
    for (const TuningRow& row : built_in_rows()) {
      if (row.shape != step || row.configuration.arithmetic != Arithmetic::kFft) continue;
      TuningRow& best = fastest.try_emplace(row.batch, row).first->second;
      if (row.step_nanoseconds < best.step_nanoseconds) best = row;
    }
    CHECK(fastest.size() >= 3);
    for (const auto& [batch, row] : fastest) {
      CHECK(choice(name, batch, "h100") == row.configuration.text());
    }
  }
}

TEST_CASE("a user's row wins at its batch, on its card alone", "[planner]") {
  const test::TemporaryDirectory cache;
  setenv("FHEGPU_CACHE_DIR", cache.path().c_str(), 1);
  const BootstrapShape shape =
      shape_of(GENERATE(test::set_named("2_2"), test::sets_in(test::kSampleShapes).at(0)));
  const auto planner_on = [&](const char* name, PlanningResources resources = {}) {
    resources.user_rows = UserRows(card(name));
    return Planner(shape, card(name), {}, resources);
  };
  const Configuration for_one = planner_on("h100").plan(1).chosen.configuration;
  // Even a configuration that the model thinks poor, and that took longer than the model expects of
  // others, wins: it was measured to be the fastest.
  const Candidate winner =
      Planner(shape, card("h100"), {}, {}, Planner::Scope::kAll).ranked(2112).at(50);
  REQUIRE(winner.needs_compiler);
  const u32 nanoseconds = GENERATE(20'000, 90'000);
  const StepShape step = StepShape::of(shape, {});
  UserRows(card("h100")).keep({step, 2112, 1, for_one});
  UserRows(card("h100")).keep({step, 2112, nanoseconds, winner.configuration});

  const Candidate chosen = planner_on("h100").plan(2112).chosen;
  CHECK(chosen.configuration == winner.configuration);
  CHECK_THAT(chosen.microseconds, WithinAbs(nanoseconds / 1e3 * shape.steps(), 1));
  CHECK(planner_on("h100").plan(1).chosen.configuration != winner.configuration);
  CHECK(planner_on("b200").plan(2112).chosen.configuration != winner.configuration);
  CHECK_FALSE(planner_on("h100", without_compiler()).plan(2112).chosen.needs_compiler);
}

}  // namespace fhegpu::kernels::bootstrap
