// The host as a Device. It has no queue, so each function does its work before it returns.

#include "app/backends/device.hpp"

#include <algorithm>
#include <chrono>

#include "app/backends/digest.hpp"
#include "app/model/error.hpp"
#include "app/model/host.hpp"
#include "kernels/runtime/threads.hpp"

namespace fhegpu::backends {
namespace {

class HostDevice final : public Device {
 public:
  [[nodiscard]] Memory allocate(size_t bytes) const override {
    if (bytes == 0) return {};
    require_host_bytes(bytes, "a buffer");
    constexpr std::align_val_t kForVectorLoads{64};
    return {static_cast<std::byte*>(operator new(bytes, kForVectorLoads)),
            [](std::byte* memory) { operator delete(memory, kForVectorLoads); }};
  }

  void fill(std::byte* target, size_t bytes, unsigned char value) const override {
    std::fill_n(target, bytes, std::byte{value});
  }

  void copy(std::byte* target, const std::byte* source, size_t bytes) const override {
    std::copy_n(source, bytes, target);
  }

  void run(const Enqueue& work) const override { work(); }

  [[nodiscard]] TimedRun time(HeadStart /*head_start*/, const Enqueue& untimed,
                              const Enqueue& work) const override {
    untimed();
    return {milliseconds_of(work)};
  }

  // One thread computes the digest, since other threads would still be spinning during the next
  // timed run.
  [[nodiscard]] Word digest(std::span<const std::byte> memory) const override {
    const auto* const words = reinterpret_cast<const std::uint32_t*>(memory.data());
    Word sum = 0;
    for (size_t i = 0; i < memory.size() / sizeof(*words); ++i) {
      sum += kernels::digest_term(i, words[i]);
    }
    return sum;
  }
};

}  // namespace

std::unique_ptr<Device> Device::with_queue(void* /*stream*/) const {
  return std::make_unique<HostDevice>();
}

void Device::fork_and_join(std::span<const Branch> branches) const {
  kernels::Threads{static_cast<int>(branches.size())}.for_each(
      branches.size(), [&](size_t index) { branches[index].work(); });
}

bool Device::works() const {
  try {
    run([] {});
    return true;
  } catch (const BackendError&) {
    return false;
  }
}

const Device& host_device() {
  static const HostDevice device;
  return device;
}

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace fhegpu::backends
