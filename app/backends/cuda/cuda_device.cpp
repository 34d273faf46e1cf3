// Besides CudaDevice, this file measures a GPU's peak rates and queues a circuit's sums on it. The
// kernels that flush the cache, take digests and saturate a resource are in instruments.cu.

#include "app/backends/cuda/cuda_device.hpp"

#include <algorithm>
#include <array>

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include "app/backends/combination.hpp"
#include "app/backends/cuda/instruments.hpp"
#include "kernels/circuit/device_sums.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::backends {
namespace {

// Not every CUDA Toolkit has nvml.h, so the few constants that are needed are restated here. The
// last three are bits of NVML's mask of reasons for a lowered clock.
constexpr int kNvmlSuccess = 0;
constexpr unsigned long long kPowerCap = 0x04;
constexpr unsigned long long kHardwareSlowdown = 0x08;  // Heat, or the power brake.
constexpr unsigned long long kThermalSlowdown = 0x20;

/// Returns NVML's function of that name, or null if it is absent. Function is its signature.
template <class Function>
Function* nvml(const char* name) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

ThrottleSensor::ThrottleSensor(int device) {
  // The GPU is found by its PCI address, because NVML numbers the GPUs in its own way and ignores
  // CUDA_VISIBLE_DEVICES.
  std::array<char, 32> bus_id{};
  kernels::check(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), device),
                 "read a GPU's address");
  const auto start = nvml<int()>("nvmlInit_v2");
  const auto find = nvml<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  if (start != nullptr && find != nullptr && start() == kNvmlSuccess &&
      find(bus_id.data(), &handle_) == kNvmlSuccess) {
    read_reasons_ = nvml<int(void*, unsigned long long*)>("nvmlDeviceGetCurrentClocksEventReasons");
  }
}

bool ThrottleSensor::throttled() const {
  unsigned long long reasons = 0;
  return read_reasons_ != nullptr && read_reasons_(handle_, &reasons) == kNvmlSuccess &&
         (reasons & (kPowerCap | kHardwareSlowdown | kThermalSlowdown)) != 0;
}

namespace {

constexpr size_t kLargestCopy = size_t{1} << 30;

/// Returns the work per second at the median of 15 timed runs. `enqueue` returns the amount of work
/// that it queued.
double median_rate(const CudaDevice& device, const std::function<double()>& enqueue) {
  double amount = 0;
  std::array<double, 15> milliseconds{};
  std::ranges::generate(milliseconds, [&] {
    return device.time(HeadStart::kLong, [] {}, [&] { amount = enqueue(); }).milliseconds;
  });
  std::ranges::sort(milliseconds);
  return amount / milliseconds[milliseconds.size() / 2] * 1e3;
}

/// Returns the bytes read plus written per second by a large copy within the device.
double copy_rate(const CudaDevice& device) {
  const size_t bytes = std::min(kLargestCopy, kernels::free_device_bytes() / 4);
  const Device::Memory source = device.allocate(bytes);
  const Device::Memory target = device.allocate(bytes);
  device.fill(source.get(), bytes, 1);
  return median_rate(device, [&] {
    device.copy(target.get(), source.get(), bytes);
    return 2 * static_cast<double>(bytes);
  });
}

}  // namespace

double measure_ceiling(const CudaDevice& device, Resource resource) {
  if (resource == Resource::kMemory) return copy_rate(device);
  const auto saturate = resource == Resource::kFp64    ? kernels::saturate_fp64
                        : resource == Resource::kInt32 ? kernels::saturate_int32
                                                       : kernels::saturate_int8;
  const kernels::DeviceBuffer<kernels::u32> counts(kernels::peak_threads(device.limits()));
  return median_rate(device, [&] { return saturate(counts.span(), device.stream()); });
}

namespace {

/// A long head start is this many cache flushes, which take some milliseconds.
constexpr int kLongHeadStart = 32;
/// Work that takes longer than this is not timed again, since the gaps between its launches are
/// lost in its own time.
constexpr double kLongWorkMs = 10;

}  // namespace

CudaDevice::CudaDevice(int index, kernels::StreamView stream)
    : limits_(kernels::list_devices().devices.at(index).limits),
      stream_(stream),
      flush_(std::make_shared<kernels::CacheFlush>(limits_, stream)),
      throttle_(index) {}

CudaDevice::CudaDevice(const CudaDevice& first, kernels::StreamView stream)
    : limits_(first.limits_), stream_(stream), flush_(first.flush_), throttle_(first.throttle_) {}

std::unique_ptr<Device> CudaDevice::with_queue(void* stream) const {
  return with_backend_errors(
      [&] { return std::make_unique<CudaDevice>(*this, kernels::StreamView(stream)); });
}

void CudaDevice::fork_and_join(std::span<const Branch> branches) const {
  std::vector<const CudaDevice*> others;
  for (const Branch& branch : branches) {
    if (branch.device != this) others.push_back(&dynamic_cast<const CudaDevice&>(*branch.device));
  }
  with_backend_errors([&] {
    if (!others.empty()) reached_.record(stream_);
    for (const CudaDevice* other : others) reached_.hold_up(other->stream_);
    for (const Branch& branch : branches) branch.work();
    for (const CudaDevice* other : others) {
      other->reached_.record(other->stream_);
      other->reached_.hold_up(stream_);
    }
  });
}

Device::Memory CudaDevice::allocate(size_t bytes) const {
  const auto buffer = with_backend_errors(
      [&] { return std::make_shared<kernels::DeviceBuffer<std::byte>>(bytes); });
  return {buffer, buffer->data()};
}

void CudaDevice::fill(std::byte* target, size_t bytes, unsigned char value) const {
  with_backend_errors([&] { kernels::fill_bytes_async(target, bytes, value, stream_); });
}

void CudaDevice::copy(std::byte* target, const std::byte* source, size_t bytes) const {
  with_backend_errors([&] { kernels::copy_async(target, source, bytes, stream_); });
}

void CudaDevice::flush(int times) const {
  for (int i = 0; i < times; ++i) (*flush_)(stream_);
}

void CudaDevice::keep_busy() const {
  with_backend_errors([&] { flush(kLongHeadStart); });
}

void CudaDevice::run(const Enqueue& work) const {
  with_backend_errors([&] {
    work();
    stream_.synchronize();
  });
}

// The flush keeps the GPU busy while the host queues the work. If the GPU reached the start event
// before the host had finished, it may have waited for launches, and the time may be too long.
// Holding the stream until all is queued would prevent that, but would hang a plugin that
// synchronises.
TimedRun CudaDevice::time(HeadStart head_start, const Enqueue& untimed, const Enqueue& work) const {
  return with_backend_errors([&] {
    flush(head_start == HeadStart::kLong ? kLongHeadStart : 1);
    untimed();
    start_.record(stream_);
    work();
    stop_.record(stream_);
    const bool queued_late = start_.reached();
    const double milliseconds = stop_.milliseconds_since(start_);
    return TimedRun{milliseconds, queued_late && milliseconds <= kLongWorkMs};
  });
}

Word CudaDevice::digest(std::span<const std::byte> memory) const {
  const std::span words(reinterpret_cast<const kernels::u32*>(memory.data()),
                        memory.size() / sizeof(kernels::u32));
  Word digest = 0;
  run([&] {
    kernels::write_digest(words, digest_.data(), stream_);
    kernels::copy_async(&digest, digest_.data(), 1, stream_);
  });
  return digest;
}

std::optional<size_t> CudaDevice::free_bytes() const {
  return with_backend_errors(kernels::free_device_bytes);
}

std::optional<double> CudaDevice::measure_ceiling(Resource resource) const {
  return with_backend_errors([&] { return fhegpu::backends::measure_ceiling(*this, resource); });
}

std::shared_ptr<void> CudaDevice::range(const std::string& name) const {
  nvtxRangePushA(name.c_str());
  return {nullptr, [](void*) { nvtxRangePop(); }};
}

Device::Enqueue sums_on_gpu(const Combination& stage, const std::vector<circuit::Sum>& sums,
                            std::span<const WireRows> wires, std::byte* outputs,
                            const Device& gpu) {
  const kernels::StreamView stream = dynamic_cast<const CudaDevice&>(gpu).stream();
  const size_t width = stage.outputs.width;
  const auto word_width = static_cast<kernels::WordWidth>(stage.outputs.word_bytes);
  std::vector<kernels::LweInputs> views;
  for (const WireRows& wire : wires)
    views.push_back({wire.first, wire.stride, nullptr, word_width});

  return with_backend_errors([&]() -> Device::Enqueue {
    const auto on_gpu = std::make_shared<kernels::DeviceBuffer<kernels::LweInputs>>(views, stream);
    const auto device_sums =
        std::make_shared<circuit::DeviceSums>(circuit::Combination{sums, stage.delta}, stream);
    const circuit::CombinationShape shape{.target = stage.target,
                                          .first_sum = 0,
                                          .sums = sums.size(),
                                          .instances = stage.instances,
                                          .input_blocks = 0,
                                          .lwe_words = width};
    return [=] {
      with_backend_errors([&] {
        device_sums->combine(shape, on_gpu->data(), {outputs, width, nullptr, word_width}, stream);
      });
    };
  });
}

}  // namespace fhegpu::backends
