#include "app/backends/guarded_job.hpp"

#include <deque>

#include "app/harness/timing.hpp"
#include "tests/support/catch.hpp"

namespace fhegpu {
namespace {

/// Host memory behind a queue that does nothing until it is waited for, as a busy GPU's does.
class QueuedDevice final : public Device {
 public:
  [[nodiscard]] Memory allocate(size_t bytes) const override {
    return host_device().allocate(bytes);
  }
  void fill(std::byte* target, size_t bytes, unsigned char value) const override {
    push([=] { host_device().fill(target, bytes, value); });
  }
  void copy(std::byte* target, const std::byte* source, size_t bytes) const override {
    push([=, this] {
      host_device().copy(target, source, bytes);
      copied_bytes += bytes;
    });
  }
  void run(const Enqueue& work) const override {
    work();
    for (; !queue_.empty(); queue_.pop_front()) queue_.front()();
  }
  [[nodiscard]] double time(const Enqueue& work, Cache cache) const override {
    run(work);
    return cache == Cache::kWarm ? 1 : 2;
  }
  [[nodiscard]] std::optional<size_t> free_bytes() const override { return 1 << 20; }
  [[nodiscard]] bool throttled() const override { return ++asked_ % 5 == 0; }

  void push(Enqueue work) const { queue_.push_back(std::move(work)); }

  mutable size_t copied_bytes = 0;

 private:
  mutable std::deque<Enqueue> queue_;
  mutable size_t asked_ = 0;
};

}  // namespace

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
