#pragma once

#include <memory>

#include "kernels/runtime/check.hpp"

namespace fhegpu::kernels {

/// A stream that someone else owns.
class StreamView {
 public:
  explicit StreamView(cudaStream_t handle) : handle_(handle) {}

  [[nodiscard]] cudaStream_t handle() const { return handle_; }
  void synchronize() const { check(cudaStreamSynchronize(handle_), "finish the stream's work"); }

 private:
  cudaStream_t handle_;
};

/// Owns a stream that does not wait for the default one, so work put there by mistake shows.
class Stream {
 public:
  Stream() {
    cudaStream_t handle = nullptr;
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
    handle_.reset(handle);
  }

  operator StreamView() const { return StreamView(handle_.get()); }
  void synchronize() const { StreamView(*this).synchronize(); }

 private:
  struct Destroy {
    void operator()(cudaStream_t handle) const { cudaStreamDestroy(handle); }
  };
  std::unique_ptr<CUstream_st, Destroy> handle_;
};

}  // namespace fhegpu::kernels
