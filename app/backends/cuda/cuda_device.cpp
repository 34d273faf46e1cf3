#include "app/backends/cuda/cuda_device.hpp"

#include <nvtx3/nvToolsExt.h>

#include "kernels/runtime/device.hpp"

namespace fhegpu::cuda {

CudaDevice::CudaDevice(int index, kernels::StreamView stream)
    : limits_(kernels::list_devices().devices.at(index).limits),
      stream_(stream),
      flush_(limits_, stream),
      throttle_(index) {}

Device::Memory CudaDevice::allocate(size_t bytes) const {
  const auto buffer =
      translated([&] { return std::make_shared<kernels::DeviceBuffer<std::byte>>(bytes); });
  return {buffer, buffer->data()};
}

void CudaDevice::fill(std::byte* target, size_t bytes, unsigned char value) const {
  translated([&] { kernels::fill_bytes_async(target, bytes, value, stream_); });
}

void CudaDevice::copy(std::byte* target, const std::byte* source, size_t bytes) const {
  translated([&] { kernels::copy_async(target, source, bytes, stream_); });
}

void CudaDevice::keep_busy() const {
  constexpr int kFlushes = 32;
  translated([&] {
    for (int i = 0; i < kFlushes; ++i) flush_(stream_);
  });
}

void CudaDevice::run(const Enqueue& work) const {
  translated([&] {
    work();
    stream_.synchronize();
  });
}

double CudaDevice::time(const Enqueue& work, Cache cache) const {
  return translated([&] {
    // The flush also keeps the GPU busy while the first launches are queued.
    flush_(stream_);
    if (cache == Cache::kWarm) work();
    start_.record(stream_);
    work();
    stop_.record(stream_);
    return stop_.milliseconds_since(start_);
  });
}

std::optional<size_t> CudaDevice::free_bytes() const {
  return translated(kernels::free_device_bytes);
}

std::shared_ptr<void> CudaDevice::range(const std::string& name) const {
  nvtxRangePushA(name.c_str());
  return {nullptr, [](void*) { nvtxRangePop(); }};
}

}  // namespace fhegpu::cuda
