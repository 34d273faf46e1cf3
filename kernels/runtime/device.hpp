#pragma once

// The library's wrappers around the CUDA runtime for devices and their memory: listing and
// selecting GPUs, allocating and copying, and keeping memory alive for a CUDA graph. They throw the
// exceptions of core/error.hpp where CUDA returns an error.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/device_limits.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

struct DeviceInfo {
  int index;
  std::string name;
  size_t memory_bytes;
  /// Whether the GPU has no memory of its own and allocates from the host's, as in a Jetson or a
  /// DGX Spark.
  bool is_integrated;
  int clock_mhz;
  int memory_clock_mhz;
  bool launches_clusters;
  /// The planners' view, with all of the memory counted as free. A context counts its clusters.
  DeviceLimits limits;
};

/// The machine's GPUs. The list is empty if there is no GPU, or no driver that this build can use;
/// `why_none` then says which.
struct DeviceList {
  std::vector<DeviceInfo> devices;
  std::string why_none;
};

DeviceList list_devices();

/// Makes `index` the calling thread's device.
void use_device(int index);

/// Makes `index` the calling thread's device until this is destroyed.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int index_;
  int previous_ = 0;
};

/// Returns the bytes that can still be allocated on the calling thread's device. For an integrated
/// GPU, integrated_memory.hpp says how they are counted.
size_t free_device_bytes();

/// Returns the newest version of CUDA that the driver supports, such as "13.0".
std::string driver_cuda_version();

/// Returns the version of CUDA that the library was built with, such as "13.0".
std::string toolkit_cuda_version();

/// Throws OutOfMemory, with `purpose` and the bytes needed and free, unless `bytes` are free.
void require_device_bytes(size_t bytes, const std::string& purpose);

/// Allocates on the calling thread's device, or returns null for no bytes. Throws OutOfMemory,
/// which names `purpose`.
void* allocate_device_bytes(size_t bytes, const std::string& purpose);

/// Tells in which memory an address lies.
inline cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "locate an array");
  return attributes;
}

/// Copies between any two of device, page-locked and pageable memory.
template <class T>
void copy_async(T* target, const T* source, size_t count, StreamView stream) {
  if (count == 0) return;
  check(cudaMemcpyAsync(target, source, count * sizeof(T), cudaMemcpyDefault, stream.handle()),
        "copy memory");
}

template <class T>
void fill_bytes_async(T* target, size_t count, unsigned char byte, StreamView stream) {
  if (count == 0) return;
  check(cudaMemsetAsync(target, byte, count * sizeof(T), stream.handle()), "fill memory");
}

/// An array of T in device memory that frees itself. It is uninitialised unless made from values.
template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(size_t size)
      : data_(static_cast<T*>(allocate_device_bytes(size * sizeof(T), "a buffer"))), size_(size) {}

  /// Uploads the values and waits for the copy, so that they may be freed at once.
  DeviceBuffer(std::span<const T> values, StreamView stream) : DeviceBuffer(values.size()) {
    copy_async(data(), values.data(), size_, stream);
    stream.synchronize();
  }

  /// Returns null if the buffer is empty.
  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }

 private:
  struct Free {
    void operator()(T* data) const { cudaFree(data); }
  };
  std::unique_ptr<T, Free> data_;
  size_t size_ = 0;
};

/// If the stream is being captured, keeps `memory` alive until the graph, its copies and its
/// executables are all destroyed and have finished running. Otherwise it does nothing.
///
/// A CUDA graph can be launched long after the plan whose run it captured is destroyed. Where that
/// run reads memory that the plan owns, the graph must own the memory too.
void share_with_capturing_graph(std::shared_ptr<const void> memory, StreamView stream);

/// Drops the references of the graphs that are gone. CUDA reports their end in a callback that may
/// not call CUDA, so the memory cannot be freed there.
void free_what_graphs_have_released();

}  // namespace fhegpu::kernels
