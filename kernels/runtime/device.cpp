// A graph shares memory through a CUDA user object. That object's destructor may not call CUDA, so
// it only pushes its reference onto a lock-free list, which a later call of the library empties.

#include "kernels/runtime/device.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <tuple>
#include <utility>

#include "kernels/runtime/integrated_memory.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {
namespace {

/// Formats a CUDA version, which is 1000 * major + 10 * minor.
std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

int driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "read the driver's version");
  return version;
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "read a device's attribute");
  return value;
}

int megahertz(cudaDeviceAttr kilohertz, int device) { return attribute(kilohertz, device) / 1000; }

bool current_device_is_integrated() {
  int index = 0;
  check(cudaGetDevice(&index), "find the current device");
  return attribute(cudaDevAttrIntegrated, index) != 0;
}

DeviceInfo describe(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "read a device's properties");
  const int compute_capability = 10 * properties.major + properties.minor;
  const int clock_mhz = megahertz(cudaDevAttrClockRate, index);
  const int memory_clock_mhz = megahertz(cudaDevAttrMemoryClockRate, index);
  // The ratio to FP32 is 2 on cards for computing, and 32 or 64 on the others.
  const int fp32_lanes = compute_capability <= 80 ? 64 : 128;
  const int fp64_lanes = fp32_lanes / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
  return {
      .index = index,
      .name = properties.name,
      .memory_bytes = properties.totalGlobalMem,
      .is_integrated = properties.integrated != 0,
      .clock_mhz = clock_mhz,
      .memory_clock_mhz = memory_clock_mhz,
      .launches_clusters = properties.clusterLaunch != 0,
      .limits = {
          .compute_capability = compute_capability,
          .multiprocessors = static_cast<u32>(properties.multiProcessorCount),
          .shared_bytes_per_block = properties.sharedMemPerBlockOptin,
          .l2_bytes = static_cast<size_t>(properties.l2CacheSize),
          .free_bytes = properties.totalGlobalMem,
          .has_watchdog = attribute(cudaDevAttrKernelExecTimeout, index) != 0,
          .threads_per_multiprocessor = static_cast<u32>(properties.maxThreadsPerMultiProcessor),
          .fp64_lanes = static_cast<u32>(std::max(1, fp64_lanes)),
          .cycles_per_microsecond = static_cast<double>(clock_mhz),
          // The bus moves its width twice in each cycle.
          .memory_bytes_per_microsecond = 2.0 * memory_clock_mhz * properties.memoryBusWidth / 8}};
}

/// Says why cudaGetDeviceCount() failed. CUDA gives one error for a missing driver and an old one.
std::string explain_absence(cudaError_t status) {
  if (status != cudaErrorInsufficientDriver) return cudaGetErrorString(status);
  if (driver_version() == 0) return "no NVIDIA driver is installed";
  return "the driver supports CUDA " + driver_cuda_version() + " and this build needs " +
         toolkit_cuda_version();
}

}  // namespace

DeviceList list_devices() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    return {{}, explain_absence(status)};
  }
  DeviceList list;
  for (int index = 0; index < count; ++index) list.devices.push_back(describe(index));
  return list;
}

void use_device(int index) { check(cudaSetDevice(index), "select the device"); }

DeviceScope::DeviceScope(int index) : index_(index) {
  check(cudaGetDevice(&previous_), "find the current device");
  if (previous_ != index_) use_device(index_);
}

DeviceScope::~DeviceScope() {
  if (previous_ != index_) cudaSetDevice(previous_);
}

size_t free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the device's free memory");
  if (!current_device_is_integrated()) return free;
  std::ifstream meminfo("/proc/meminfo");
  return free_integrated_bytes(meminfo, free, total);
}

std::string driver_cuda_version() { return version_text(driver_version()); }

std::string toolkit_cuda_version() { return version_text(CUDART_VERSION); }

namespace {

OutOfMemory out_of_memory(size_t bytes, const std::string& purpose) {
  return OutOfMemory("too little GPU memory for ", purpose, ": ", bytes, " bytes needed, ",
                     free_device_bytes(), " free");
}

}  // namespace

void require_device_bytes(size_t bytes, const std::string& purpose) {
  if (bytes > free_device_bytes()) throw out_of_memory(bytes, purpose);
}

void* allocate_device_bytes(size_t bytes, const std::string& purpose) {
  if (bytes == 0) return nullptr;
  // CUDA would let an integrated GPU take the host's last pages, and Linux then kills a process.
  if (current_device_is_integrated()) require_device_bytes(bytes, purpose);
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw out_of_memory(bytes, purpose);
  }
  check(status, "allocate GPU memory");
  return data;
}

namespace {

/// One graph's reference to some memory.
struct Reference {
  std::shared_ptr<const void> memory;
  Reference* next_released = nullptr;
};

/// The head of the list of references whose graphs are gone.
std::atomic<Reference*> released = nullptr;

/// Pushes a Reference onto `released`. CUDA calls this on a thread of its own, where it must not
/// block.
void on_graph_destroyed(void* data) {
  auto* const reference = static_cast<Reference*>(data);
  reference->next_released = released.load();
  while (!released.compare_exchange_weak(reference->next_released, reference)) {
  }
}

}  // namespace

void share_with_capturing_graph(std::shared_ptr<const void> memory, StreamView stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream.handle(), &status, nullptr, &graph), "query the stream");
  if (status != cudaStreamCaptureStatusActive) return;

  auto reference = std::make_unique<Reference>(Reference{std::move(memory)});
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, reference.get(), on_graph_destroyed, 1,
                             cudaUserObjectNoDestructorSync),
        "share memory with a graph");
  std::ignore = reference.release();  // The user object owns it from here on.
  const cudaError_t retained = cudaGraphRetainUserObject(graph, object);
  cudaUserObjectRelease(object);
  check(retained, "share memory with a graph");
}

void free_what_graphs_have_released() {
  for (Reference* first = released.exchange(nullptr); first != nullptr;)
    delete std::exchange(first, first->next_released);
}

}  // namespace fhegpu::kernels
