#pragma once

// The CUDA backend's measuring instruments: an event for timing, a flush of the L2 cache, a digest
// of an array in device memory, and kernels that measure the peak rates of the GPU's arithmetic.
// They belong to the executable, and compute nothing of TFHE.

#include <memory>
#include <span>

#include "kernels/core/device_limits.hpp"
#include "kernels/core/portable.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Owns a CUDA event, which marks a point in a stream and records when the GPU got there.
class Event {
 public:
  Event() {
    cudaEvent_t handle = nullptr;
    check(cudaEventCreate(&handle), "create an event");
    handle_.reset(handle);
  }

  void record(StreamView stream) const {
    check(cudaEventRecord(handle_.get(), stream.handle()), "record an event");
  }

  /// Makes a stream's later work wait for the place where this event was last recorded.
  void hold_up(StreamView stream) const {
    check(cudaStreamWaitEvent(stream.handle(), handle_.get()), "make a stream wait");
  }

  /// Returns whether the stream has got to this event, without waiting for it.
  [[nodiscard]] bool reached() const {
    const cudaError_t state = cudaEventQuery(handle_.get());
    if (state != cudaErrorNotReady) check(state, "query an event");
    return state == cudaSuccess;
  }

  /// Waits for this event, and returns the GPU's time from `start` to it.
  [[nodiscard]] double milliseconds_since(const Event& start) const {
    check(cudaEventSynchronize(handle_.get()), "finish the stream's work");
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, start.handle_.get(), handle_.get()), "read a timer");
    return elapsed;
  }

 private:
  struct Destroy {
    void operator()(cudaEvent_t handle) const { cudaEventDestroy(handle); }
  };
  std::unique_ptr<CUevent_st, Destroy> handle_;
};

/// Empties L2 of earlier work by reading a buffer that is larger than the cache. Writing one would
/// leave dirty lines for the next kernel to pay for.
class CacheFlush {
 public:
  CacheFlush(const DeviceLimits& device, StreamView stream);

  /// Queues the flush.
  void operator()(StreamView stream) const;

 private:
  DeviceBuffer<u64> zeros_;
};

/// Queues the computation of the digest of `words` that app/backends/digest.hpp defines. Both
/// `words` and `digest` are in device memory.
void write_digest(std::span<const u32> words, u64* digest, StreamView stream);

/// Returns the number of threads with which the functions below fill this GPU, which is the size
/// that their `counts` should have.
size_t peak_threads(const DeviceLimits& device);

// Each of these functions queues a kernel that keeps one arithmetic pipe full and does nothing
// else, so that its time gives that pipe's peak rate. It returns the number of multiply-adds that
// it queued. Every multiply-add adds 1, and each thread writes its total to `counts`, in device
// memory. The sum of `counts` therefore shows how many were really done.

double saturate_fp64(std::span<u32> counts, StreamView stream);
double saturate_int32(std::span<u32> counts, StreamView stream);
/// Runs on the tensor cores, through mma.sync, which every supported GPU has.
double saturate_int8(std::span<u32> counts, StreamView stream);

}  // namespace fhegpu::kernels
