#pragma once

#include <memory>
#include <span>

#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

/// Throws OutOfMemory with the bytes needed and free unless `bytes` can be allocated.
void require_device_bytes(size_t bytes, const std::string& purpose);

/// Null for no bytes.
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

/// Uninitialised device memory that frees itself.
template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(size_t size)
      : data_(static_cast<T*>(allocate_device_bytes(size * sizeof(T), "a buffer"))), size_(size) {}

  /// Waits for the copy, so that `values` may be freed at once.
  DeviceBuffer(std::span<const T> values, StreamView stream) : DeviceBuffer(values.size()) {
    copy_async(data(), values.data(), size_, stream);
    stream.synchronize();
  }

  /// Null if the buffer is empty.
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

}  // namespace fhegpu::kernels
