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

  /// Whether its stream has got to it. Does not wait.
  [[nodiscard]] bool reached() const {
    const cudaError_t state = cudaEventQuery(handle_.get());
    if (state != cudaErrorNotReady) check(state, "query an event");
    return state == cudaSuccess;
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
