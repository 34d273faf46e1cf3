#pragma once

// CUDA streams, owned and borrowed, and the check that turns a CUDA error into an exception.

#include <memory>
#include <string>

#include <cuda_runtime_api.h>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels {

/// Throws OutOfMemory or Failure unless `status` is success. `action` completes the message "could
/// not ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would report as its own.
  std::string message = std::string("could not ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorUnsupportedPtxVersion) {
    message +=
        " This build has no machine code for the GPU, and the driver is too old for the build's "
        "PTX. Update the driver, or configure the build with "
        "-DCMAKE_CUDA_ARCHITECTURES=native.";
  }
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    message +=
        ". This build has no code for the GPU's architecture. Configure the build with "
        "-DCMAKE_CUDA_ARCHITECTURES=native, or with the default architectures.";
  }
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message.c_str());
  throw Failure(message.c_str());
}

/// A stream that someone else owns.
class StreamView {
 public:
  explicit StreamView(void* handle) : handle_(static_cast<cudaStream_t>(handle)) {}

  /// Returns a stand-in for a stream, on which launch() only loads its kernel. Plans use it so that
  /// no run has to: CUDA otherwise loads a kernel at its first launch, which may allocate memory
  /// and wait for the device.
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

/// Owns a stream that does not wait for the default stream, so that work which is put on the
/// default stream by mistake shows up as a wrong result.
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
