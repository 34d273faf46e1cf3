#pragma once

// The memory and the work queue that a job runs on: a GPU with a stream (cuda/cuda_device.hpp), or
// the host. Jobs and the harness use only this interface, and so compile without CUDA.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "app/model/words.hpp"

namespace fhegpu::backends {

/// How much other work comes before a timed run, to give the host time to queue that run.
enum class HeadStart : std::uint8_t { kShort, kLong };

struct TimedRun {
  double milliseconds;
  /// Whether the device may have waited for the host for long enough to matter, so that the run
  /// should be repeated with HeadStart::kLong.
  bool needs_longer_head_start = false;
};

/// A resource whose peak rate can bound a kernel. Memory is counted in bytes read plus written, and
/// the others in multiply-adds.
enum class Resource : std::uint8_t { kMemory, kFp64, kInt8, kInt32 };

inline constexpr int kResourceCount = 4;

inline const char* resource_name(Resource resource) {
  constexpr std::array<const char*, kResourceCount> kNames{"copy", "fp64", "int8", "int32"};
  return kNames.at(static_cast<size_t>(resource));
}

/// Where a job's arrays lie, and the queue on which its work runs. Any function may throw
/// BackendError.
class Device {
 public:
  using Memory = std::shared_ptr<std::byte>;
  /// A closure that puts work on the device's queue, and need not wait for it.
  using Enqueue = std::function<void()>;

  virtual ~Device() = default;

  /// Returns uninitialised memory, or null if `bytes` is zero.
  [[nodiscard]] virtual Memory allocate(size_t bytes) const = 0;

  // fill() and copy() are queued. Either side of a copy may be host memory.
  virtual void fill(std::byte* target, size_t bytes, unsigned char value) const = 0;
  virtual void copy(std::byte* target, const std::byte* source, size_t bytes) const = 0;
  /// Queues some milliseconds of unrelated work, which delays whatever is queued next.
  virtual void keep_busy() const {}

  /// Returns the cudaStream_t that is the device's queue, or null on the host.
  [[nodiscard]] virtual void* queue() const { return nullptr; }
  /// Returns this device with another queue, a cudaStream_t that someone else owns.
  [[nodiscard]] virtual std::unique_ptr<Device> with_queue(void* stream) const;

  /// Work for this device, or for one from with_queue().
  struct Branch {
    const Device* device;
    Enqueue work;
  };
  /// Queues the branches to run at once, after all that is on this device's queue and before all
  /// that follows there. On the host each branch gets a thread.
  virtual void fork_and_join(std::span<const Branch> branches) const;

  /// Queues the work, and waits for it and for everything before it.
  virtual void run(const Enqueue& work) const = 0;
  /// Returns false after a fault that the device cannot recover from, such as an illegal access on
  /// a GPU.
  [[nodiscard]] bool works() const;
  /// Flushes the cache if the device is a GPU, queues `untimed` and then `work`, and times `work`.
  [[nodiscard]] virtual TimedRun time(HeadStart head_start, const Enqueue& untimed,
                                      const Enqueue& work) const = 0;

  void copy_now(std::byte* target, const std::byte* source, size_t bytes) const {
    run([&] { copy(target, source, bytes); });
  }
  /// Waits for the queue, and returns a digest of whole 32-bit words of this device's memory.
  [[nodiscard]] virtual Word digest(std::span<const std::byte> memory) const = 0;

  /// Whether the device is a GPU, which has its own memory and runs its work from a queue.
  [[nodiscard]] virtual bool is_gpu() const { return false; }
  /// Returns the free device memory, or nothing if the device's memory is the host's.
  [[nodiscard]] virtual std::optional<size_t> free_bytes() const { return {}; }
  /// Measures the resource's peak rate per second. Returns nothing if the device cannot measure it.
  [[nodiscard]] virtual std::optional<double> measure_ceiling(Resource /*resource*/) const {
    return {};
  }
  /// Whether heat or power holds the clock down at this moment; false if that cannot be told.
  [[nodiscard]] virtual bool throttled() const { return false; }
  /// Names a span of a profiler's timeline, until the result is dropped.
  [[nodiscard]] virtual std::shared_ptr<void> range(const std::string& /*name*/) const {
    return {};
  }
};

/// Returns the host as a Device. Work that is queued on it is done at once.
const Device& host_device();

/// The host holds only this much of a large array at a time.
inline constexpr size_t kPieceBytes = size_t{16} << 20;

/// Cuts an array into pieces of at most kPieceBytes. Use is a callable that takes the offset and
/// the length of each piece, in bytes.
template <class Use>
void for_each_piece(size_t bytes, Use use) {
  for (size_t first = 0; first < bytes; first += kPieceBytes) {
    use(first, std::min(kPieceBytes, bytes - first));
  }
}

/// Calls `work`, and returns the time that it took by the host's steady clock.
double milliseconds_of(const std::function<void()>& work);

}  // namespace fhegpu::backends
