#pragma once

#include <memory>

#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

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

  /// Waits for this event.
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

}  // namespace fhegpu::kernels
