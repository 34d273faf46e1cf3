#pragma once

#include <memory>

#include "kernels/runtime/check.hpp"

namespace fhegpu::kernels {

/// A stream that someone else owns.
class StreamView {
 public:
  explicit StreamView(void* handle) : handle_(static_cast<cudaStream_t>(handle)) {}

  /// A launch on this only loads its kernel. CUDA otherwise loads a kernel at its first launch,
  /// which may allocate memory and wait for the device.
  static StreamView dry_run() {
    StreamView view(nullptr);
    view.is_dry_run_ = true;
    return view;
  }

  [[nodiscard]] cudaStream_t handle() const { return handle_; }
  [[nodiscard]] bool is_dry_run() const { return is_dry_run_; }
  void synchronize() const { check(cudaStreamSynchronize(handle_), "finish the stream's work"); }

 private:
  cudaStream_t handle_;
  bool is_dry_run_ = false;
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
