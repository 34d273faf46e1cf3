#pragma once

// The Device (backends/device.hpp) of a GPU, which the `cuda` backend and CUDA plugins both use, so
// that they are timed alike: by CUDA events, after a flush of the L2 cache.

#include "app/backends/cuda/instruments.hpp"
#include "app/backends/device.hpp"
#include "app/backends/library_terms.hpp"

namespace fhegpu::backends {

/// Asks NVML, NVIDIA's management library, whether heat or power holds a GPU's clock down. NVML
/// comes with the driver and may be absent, so it is loaded at run time.
class ThrottleSensor {
 public:
  explicit ThrottleSensor(int device);

  /// Returns false if NVML is absent or cannot tell.
  [[nodiscard]] bool throttled() const;

 private:
  void* handle_ = nullptr;
  int (*read_reasons_)(void* handle, unsigned long long* reasons) = nullptr;
};

/// A GPU and one stream on it. The stream must outlive this object, and the GPU must be the calling
/// thread's current device.
class CudaDevice final : public Device {
 public:
  CudaDevice(int index, kernels::StreamView stream);
  /// Makes a device for another stream of the GPU, which shares the memory for flushing its cache.
  CudaDevice(const CudaDevice& first, kernels::StreamView stream);

  [[nodiscard]] const kernels::DeviceLimits& limits() const { return limits_; }
  [[nodiscard]] kernels::StreamView stream() const { return stream_; }

  [[nodiscard]] Memory allocate(size_t bytes) const override;
  void fill(std::byte* target, size_t bytes, unsigned char value) const override;
  void copy(std::byte* target, const std::byte* source, size_t bytes) const override;
  void keep_busy() const override;
  [[nodiscard]] void* queue() const override { return stream_.handle(); }
  [[nodiscard]] std::unique_ptr<Device> with_queue(void* stream) const override;
  void fork_and_join(std::span<const Branch> branches) const override;
  void run(const Enqueue& work) const override;
  [[nodiscard]] TimedRun time(HeadStart head_start, const Enqueue& untimed,
                              const Enqueue& work) const override;
  [[nodiscard]] Word digest(std::span<const std::byte> memory) const override;
  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] std::optional<size_t> free_bytes() const override;
  [[nodiscard]] std::optional<double> measure_ceiling(Resource resource) const override;
  [[nodiscard]] bool throttled() const override { return throttle_.throttled(); }
  [[nodiscard]] std::shared_ptr<void> range(const std::string& name) const override;

 private:
  void flush(int times) const;

  kernels::DeviceLimits limits_;
  kernels::StreamView stream_;
  std::shared_ptr<const kernels::CacheFlush> flush_;
  kernels::DeviceBuffer<Word> digest_{1};
  kernels::Event start_;
  kernels::Event stop_;
  kernels::Event reached_;  ///< The place in this stream for which other streams wait.
  ThrottleSensor throttle_;
};

/// Returns the median rate, per second, of work that uses nothing but the resource, timed as every
/// job is.
double measure_ceiling(const CudaDevice& device, Resource resource);

}  // namespace fhegpu::backends
