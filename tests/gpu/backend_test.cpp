#include "app/backends/backend.hpp"

#include "app/ops/rng.hpp"
#include "app/reference/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/ntt_order.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

constexpr const char* kInBlocks = "latency:cluster_blocks=1";
constexpr const char* kInClusters = "latency:cluster_blocks=2";

void check_passes(backends::Backend& backend, const harness::CaseId& id, const SharedKeys& keys,
                  const std::string& variant = {}) {
  const harness::CaseResult result = test::verify(backend, id, keys, variant);
  INFO(id.label() << " " << result.variant << ": " << result.reason);
  CHECK(result.status == harness::Status::kPass);
}

}  // namespace

TEST_CASE("every operation passes when planned for a card with little FP64", "[gpu]") {
  test::gpu_or_skip();
  const auto backend = backends::open_backend("cuda", {}, GENERATE("sm_89", "t4"));
  for (const char* name : {"tuned", "tuned-mb4"}) {
    CHECK_THAT(test::failures_of(*backend, test::set_named(name), 5), Catch::Matchers::Equals(""));
    CHECK(test::verify(*backend, {.op = "ks-pbs", .batch = 600}, test::keys_of(name)).variant ==
          "integer");
  }
}

// The trivial ciphertexts of `verify` are never rotated, so a bias in each step adds up over the
// whole key. One unit a step shows only after hundreds of steps.
TEST_CASE("the integer bootstrap passes with a key of full length", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const size_t batch : {1, 4096}) {
    check_passes(*backend, {.op = "pbs", .batch = batch}, test::keys_of("2_2"), "integer");
  }
}

TEST_CASE("keyswitches of several large tiles pass at every odd shape", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const std::string& file : {test::kOddShapes, test::kConventionSets}) {
    for (const Parameters& set : test::sets_in(file)) {
      check_passes(*backend, {.op = "keyswitch", .params = set.name, .batch = 701},
                   test::keys_of(set.name));
    }
  }
}

TEST_CASE("every variant passes at every odd shape", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const std::string& file : {test::kOddShapes, test::kTunedShapes, test::kConventionSets}) {
    for (const Parameters& set : test::sets_in(file)) {
      CHECK_THAT(test::failures_of(*backend, set, 5), Catch::Matchers::Equals(""));
    }
  }
}

TEST_CASE("the exact kernels reproduce every quoted digest", "[gpu]") {
  const auto matches = test::matching_vector_files(*test::gpu_or_skip());
  CHECK(matches.at("toy") + matches.at("valid-128") == 28);
  CHECK(matches.size() == 10);
}

TEST_CASE("batches on both sides of whole waves pass", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const size_t half_wave = backend->gpu().value_or(backends::GpuDescription{}).multiprocessors / 2;
  for (const char* name : {"tuned", "tuned-mb4", "tuned-mb3", "k4-mb4", "ks21"}) {
    const SharedKeys keys = test::keys_of(name);
    for (const size_t half_waves : {1, 2, 4, 6, 8, 14}) {
      for (const size_t extra : {0, 1}) {
        check_passes(*backend,
                     {.op = "pbs", .params = name, .batch = half_waves * half_wave + extra}, keys);
      }
    }
    for (const size_t batch : {2, 8, 9, 33, 41, 64, 65, 73, 129}) {
      for (const char* op : {"keyswitch", "keybundle", "pbs"}) {
        if (op == std::string("keybundle") && !keys->parameters().multi_bit()) continue;
        check_passes(*backend, {.op = op, .params = name, .batch = batch}, keys);
      }
    }
  }
}

TEST_CASE("batches that take several launches pass", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const char* variant :
       {kInClusters, kInBlocks, "throughput:cluster_blocks=4:ciphertexts=8",
        "resident:reads_bundles=1", "staged", "exact:resident", "exact:staged"}) {
    check_passes(*backend, {.op = "pbs", .batch = 301}, test::keys_of("tuned-mb4"), variant);
  }
  check_passes(*backend, {.op = "pbs", .batch = 301}, test::keys_of("tuned-mb4-levels"));
  check_passes(*backend, {.op = "pbs", .batch = 301}, test::keys_of("tuned-mb2"), kInBlocks);
  for (const char* variant : {kInClusters, kInBlocks, "throughput:ciphertexts=2:reproducible=1"}) {
    check_passes(*backend, {.op = "pbs", .batch = 265}, test::keys_of("tuned"), variant);
  }
  check_passes(*backend, {.op = "ks-pbs", .batch = 65537}, test::keys_of("toy"));
  check_passes(*backend, {.op = "ks-pbs", .batch = 65536}, test::keys_of("tuned"));
}

TEST_CASE("a soak and a second thread and a nearly full GPU change no result", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const char* name : {"tuned", "tuned-mb4", "k4-mb4"}) {
    for (const char* kind : {"soak", "two-threads", "full-device"}) {
      check_passes(*backend, {.op = "pbs", .kind = kind, .batch = 301}, test::keys_of(name));
    }
  }
}

TEST_CASE("every size of bit reversal passes", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const size_t bytes : {4, 8, 16, 32, 48}) {
    for (int log_size = 0; log_size <= 20; ++log_size) {
      for (const bool in_place : {false, true}) {
        check_passes(*backend,
                     {.op = "bit-reverse",
                      .batch = 3,
                      .log_size = log_size,
                      .element_bytes = bytes,
                      .in_place = in_place},
                     nullptr);
      }
    }
  }
}

TEST_CASE("reversing the output of an NTT on the GPU gives the natural order", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const test::NttOrders ntt;
  const backends::Task task = ntt.task(GENERATE(false, true));
  const auto job = backend->prepare(task, {});
  job->run();
  CHECK(job->read_all() == ntt.natural);
}

TEST_CASE("random numbers pass at every offset and with a part-full last packet", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const char* kind : {"philox-bits", "philox-lognormal", "mrg-bits", "mrg-normal"}) {
    for (const size_t batch : {1, 4097, 4098, 4099, 4100}) {
      check_passes(*backend,
                   {.op = "rng", .kind = kind, .batch = batch, .log_size = 0, .element_bytes = 4},
                   nullptr);
    }
  }
}

TEST_CASE("the largest draw of MRG32k3a saturates on the GPU as in the reference", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const backends::Task task =
      ops::RngTask{{Engine::kMrg32k3a, Distribution::kBits, 4, 0, 3963426336, 1}};
  const auto job = backend->prepare(task, {});
  job->run();
  CHECK(job->read_all<std::uint32_t>()[0] == 0xffffffff);
}

TEST_CASE("the GPU's digest is the host's", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  for (const size_t count : {1, 33, 1000003}) {
    const backends::Task task =
        ops::RngTask{{Engine::kPhilox, Distribution::kBits, 4, 1, 0, count}};
    const auto job = backend->prepare(task, {});
    job->run();
    const auto words = job->read_all<std::uint32_t>();
    CHECK(job->output_digest() == backends::host_device().digest(std::as_bytes(std::span(words))));
  }
}

TEST_CASE("what does not fit is refused with the bytes needed and free", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const harness::CaseId id{.op = "bit-reverse", .log_size = 36, .element_bytes = 48};
  const harness::CaseResult result = test::verify(*backend, id, nullptr);
  CHECK(result.refused);
  CHECK_THAT(result.reason, mentions("6597069766656 bytes needed") && mentions("free"));
  CHECK_THROWS_WITH(backends::open_backend("cuda", 99),
                    mentions("no device 99") && mentions("0: "));
}

}  // namespace fhegpu
