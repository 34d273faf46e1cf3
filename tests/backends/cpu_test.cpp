#include "app/backends/backend.hpp"
#include "app/reference/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/ntt_order.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {

TEST_CASE("a correct backend passes on many seeds with enough samples to see its noise",
          "[backends]") {
  const auto backend = backends::make_cpu_backend();
  for (const char* name : {"toy", "multi-bit-2", "small-key-choice"}) {
    for (Seed seed = 0; seed < 8; ++seed) {
      const harness::CaseResult result = test::verify(*backend, {.op = "ks-pbs", .batch = 1001},
                                                      test::keys_of(name, seed), {}, seed);
      INFO(name << ": " << result.reason);
      CHECK(result.status == harness::Status::kPass);
    }
  }
}

TEST_CASE("digits that an FFT would drown run exactly or not at all", "[backends]") {
  const auto backend = backends::make_cpu_backend();
  const SharedKeys keys = test::keys_of("wide-digits");
  CHECK(test::verify(*backend, {"pbs"}, keys).variant == "exact");
  CHECK_THAT(test::verify(*backend, {"pbs"}, keys, "fft").reason, mentions("cannot carry"));
}

TEST_CASE("the cpu backend reverses every size", "[backends]") {
  const auto backend = backends::make_cpu_backend();
  const size_t element_bytes = GENERATE(4, 8, 16, 32, 48);
  // The largest size has eight tiles, so that some change places and some stay.
  for (int log_size = 0; log_size <= 13; ++log_size) {
    for (const bool in_place : {false, true}) {
      const harness::CaseId id{.op = "bit-reverse",
                               .batch = 3,
                               .log_size = log_size,
                               .element_bytes = element_bytes,
                               .in_place = in_place};
      CHECK(test::verify(*backend, id, nullptr).status == harness::Status::kPass);
    }
  }
}

TEST_CASE("the host imports a multi-bit key of several chunks in whole steps", "[backends]") {
  // A chunk of 32 MiB has room for 151 of this key's 240 GGSWs, and so would end within a step.
  Parameters set = test::set_named("toy-mb3");
  set.lwe_dimension = 90;
  set.glwe_dimension = 2;
  set.polynomial_size = 1024;
  const SharedKeys keys = std::make_shared<reference::Keys>(set, 1);
  const harness::CaseResult result =
      test::verify(*backends::make_cpu_backend(), {.op = "pbs", .batch = 2}, keys);
  INFO(result.reason);
  CHECK(result.status == harness::Status::kPass);
}

TEST_CASE("reversing the output of an NTT gives the natural order", "[backends]") {
  const test::NttOrders ntt;
  const backends::Task task = ntt.task(GENERATE(false, true));
  const auto job = backends::make_cpu_backend()->prepare(task, {});
  job->run();
  CHECK(job->read_all() == ntt.natural);
  CHECK(ntt.reversed != ntt.natural);
}

}  // namespace fhegpu
