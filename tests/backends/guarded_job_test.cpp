#include "app/backends/guarded_job.hpp"

#include "app/harness/timing.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/queued_device.hpp"

namespace fhegpu {

using test::QueuedDevice;

TEST_CASE("work that jumps the queue sees no inputs on a busy device", "[backends]") {
  const QueuedDevice device;
  GuardedJob job(device, sizeof(Word));
  const Word* const input = job.upload(std::vector<Word>{7});
  const bool jumps = GENERATE(false, true);
  job.define({}, [&] {
    const Word early = *input;
    device.push([&, early] { *job.output() = jumps ? early : *input; });
  });
  job.run();
  CHECK(job.read_all() == std::vector<Word>{7});
  job.run_on_busy_queue();
  CHECK(job.read_all() == std::vector<Word>{jumps ? 0U : 7U});
  CHECK_FALSE(job.stray_writes().has_value());
}

TEST_CASE("transfers are timed only from host to host or apart", "[backends]") {
  const QueuedDevice device;
  GuardedJob job(device, 1000);
  job.upload(std::vector<Word>(3));
  job.define({}, [] {});
  const auto copied_by = [&](auto action) {
    device.copied_bytes = 0;
    action();
    return device.copied_bytes;
  };
  CHECK(copied_by([&] { job.time({}); }) == 0);
  CHECK(copied_by([&] { job.time({.host_to_host = true}); }) == 1024);
  CHECK(copied_by([&] { job.time_transfers(); }) == 1024);
}

TEST_CASE("a bit reversal's input is back after timed transfers and late on a busy device",
          "[backends]") {
  const QueuedDevice device;
  const BitReverseTask task{
      .log_size = 0,
      .element_bytes = 4,
      .batch = 1,
      .in_place = false,
      .input = [](size_t /*first*/, std::span<std::uint32_t> words) { words[0] = 7; }};
  GuardedJob job(device, task.bytes());
  const std::uint32_t* const input = job.upload(task);
  job.define({},
             [&] { device.push([&, early = *input] { *job.output<std::uint32_t>() = early; }); });
  job.time_transfers();
  job.run();
  CHECK(job.read_all<std::uint32_t>()[0] == 7);
  job.run_on_busy_queue();
  CHECK(job.read_all<std::uint32_t>()[0] == 0);
  CHECK_FALSE(job.stray_writes().has_value());
}

TEST_CASE("samples follow the method and count throttling", "[backends]") {
  const QueuedDevice device;
  GuardedJob job(device, 8);
  job.define({}, [] {});
  CHECK(measure(job, device, {"items", 1}).median_ms == 2);
  const Timing warm = measure(job, device, {"items", 1}, {.method = {Cache::kWarm}});
  CHECK(warm.median_ms == 1);
  CHECK(warm.throttled_samples == 2);
}

}  // namespace fhegpu
