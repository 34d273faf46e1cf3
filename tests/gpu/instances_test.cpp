// The instances of the fixed-shape kernel: those that are built in, random ones that NVRTC
// compiles, and those that `fhegpu tune` finds.

#include "tests/support/instances.hpp"

#include <cstdio>

#include <fmt/format.h>

#include "app/harness/runner.hpp"
#include "app/model/host.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

backends::Planning planning_of(const backends::Backend& backend) {
  return backend.planning().value_or(backends::Planning::for_card("h100"));
}

void check_passes(backends::Backend& backend, const test::Instance& instance, size_t batch,
                  const harness::RunSettings& settings = {harness::Purpose::kVerify, 1}) {
  const harness::CaseId id{.op = "pbs", .params = instance.set.name, .batch = batch};
  const SharedKeys keys = std::make_shared<reference::Keys>(instance.set, 1);
  const harness::CaseResult result =
      harness::Runner(backend, settings)
          .run({&ops::kPbs, id, keys, instance.configuration, true, {}});
  INFO(id.label() << " " << instance.configuration << ": " << result.reason);
  CHECK(result.status == harness::Status::kPass);
}

/// Returns the random instances whose indices FHEGPU_INSTANCES gives as FIRST-LAST, or the first
/// `usual` ones, with their kernels compiled.
std::vector<test::Instance> random_instances(const backends::Backend& backend, size_t usual) {
  size_t first = 0;
  size_t last = usual - 1;
  if (const char* const range = std::getenv("FHEGPU_INSTANCES")) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count is checked.
    REQUIRE(std::sscanf(range, "%zu-%zu", &first, &last) == 2);
  }
  std::vector<test::Instance> instances;
  for (size_t index = first; index <= last; ++index) {
    instances.push_back(test::random_instance(planning_of(backend), index));
  }
  parallel_for(instances.size(),
               [&](size_t i) { backend.compile(instances[i].set, instances[i].configuration); });
  return instances;
}

/// Returns a batch that leaves a block part full. Every other one passes a wave, and so has a split
/// tail or several chunks.
size_t batch_for(const test::Instance& instance, size_t index) {
  return index % 2 == 0 ? 11 : instance.wave + 11;
}

test::Outcome with_cache(const test::TemporaryDirectory& cache, const std::string& arguments,
                         const std::string& prefix = {}) {
  return test::shell(fmt::format("FHEGPU_CACHE_DIR={} {} {} {}", harness::shell_word(cache.path()),
                                 prefix, harness::shell_word(test::built("fhegpu")), arguments));
}

const std::string kOwnSet = " --params tests/data/sample_shapes.json --only k2-n1024-l2 --batch 40";

}  // namespace

TEST_CASE("every built-in instance passes beyond one wave", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const std::vector<test::Instance> instances = test::built_in_instances(planning_of(*backend));
  CHECK(!instances.empty());
  for (const test::Instance& instance : instances) {
    check_passes(*backend, instance, instance.wave + 11);
  }
}

TEST_CASE("random configurations of random shapes pass", "[gpu][random]") {
  const auto backend = test::gpu_or_skip();
  const std::vector<test::Instance> instances = random_instances(*backend, 32);
  for (size_t i = 0; i < instances.size(); ++i) {
    check_passes(*backend, instances[i], batch_for(instances[i], i));
  }
}

// A sanitizer is too slow for all the calls that verify makes. Eleven outputs are enough for one
// call to be judged, even on a noisy set.
TEST_CASE("random configurations make one right call", "[.sanitizer]") {
  const auto backend = test::gpu_or_skip();
  for (const test::Instance& instance : random_instances(*backend, 32)) {
    // synccheck of CUDA 13.0 makes an illegal access in any kernel that has an mbarrier, once two
    // blocks of clusters of 16 share a multiprocessor. An H100 has room for seven such clusters
    // without that.
    const bool has_largest_clusters =
        instance.configuration.find("cluster_blocks=16") != std::string::npos;
    check_passes(*backend, instance, has_largest_clusters ? 7 : 11,
                 {.purpose = harness::Purpose::kBench, .seed = 1, .profile = true});
  }
}

TEST_CASE("a kernel is compiled once, and without NVRTC a general one runs", "[gpu]") {
  test::gpu_or_skip();
  const test::TemporaryDirectory cache;
  const std::string bench = "bench --op pbs --no-cpu-baseline --json -" + kOwnSet;
  const test::Outcome first = with_cache(cache, bench);
  REQUIRE(first.exit_code == 0);
  CHECK_THAT(first.err, mentions("compiling"));
  CHECK(first.json()["cases"][0].contains("configuration"));
  CHECK_THAT(with_cache(cache, bench).err, !mentions("compiling"));

  const test::Outcome without = with_cache(cache, bench, test::hiding_nvrtc(cache));
  REQUIRE(without.exit_code == 0);
  CHECK_THAT(without.err, mentions("NVRTC could not be loaded"));
  CHECK_THAT(without.json()["cases"][0]["variant"].get<std::string>(),
             mentions("resident") || mentions("staged"));
}

TEST_CASE("what tune finds is what later plans take", "[gpu]") {
  test::gpu_or_skip();
  const test::TemporaryDirectory cache;
  const test::Outcome tuned = with_cache(cache, "tune --time-limit 2 --json -" + kOwnSet);
  INFO(tuned.err);
  REQUIRE(tuned.exit_code == 0);
  const nlohmann::json found = tuned.json()["cases"][0];
  CHECK(found["trials"].size() > 1);

  const nlohmann::json plan = with_cache(cache, "plan --json -" + kOwnSet).json()["cases"][0];
  CHECK(plan["configuration"] == found["configuration"]);
  CHECK(plan["predicted_by"] == "tuning");
  const nlohmann::json run = with_cache(cache, "verify --op pbs --json -" + kOwnSet).json();
  CHECK(run["cases"][0]["configuration"] == found["configuration"]);
}

}  // namespace fhegpu
