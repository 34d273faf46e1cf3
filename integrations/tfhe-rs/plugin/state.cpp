#include "integrations/tfhe-rs/plugin/state.hpp"

#include <stdexcept>
#include <string>

#include <device.h>

#include "integrations/tfhe-rs/plugin/limits.hpp"

namespace fhegpu::tfhe_rs {
namespace {

/// Returns `device` if it has the architecture that the backend was compiled for. A later card of
/// the same family could run the code, but the backend has that architecture's shared memory size
/// compiled in.
std::uint32_t checked_gpu(int device) {
  cudaDeviceProp properties{};
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
  const int architecture = 10 * properties.major + properties.minor;
  if (architecture != TFHE_RS_ARCHITECTURE) {
    throw std::runtime_error(
        "it was built for sm_" + std::to_string(TFHE_RS_ARCHITECTURE) +
        "; for this GPU, configure it with -DTFHE_RS_ARCHITECTURE=" + std::to_string(architecture));
  }
  return device;
}

}  // namespace

State::State(int device) : gpu_(checked_gpu(device)), stream_(cuda_create_stream_ffi(gpu_)) {}

State::~State() {
  drop_scratch();
  cuda_destroy_stream(stream_, gpu_);
}

DeviceWords State::allocate(size_t words) {
  const size_t bytes = words * sizeof(std::uint64_t);
  require_memory(bytes, gpu_);
  allocated_bytes_ += bytes;
  return {static_cast<std::uint64_t*>(cuda_malloc(bytes, gpu_)),
          [gpu = gpu_](std::uint64_t* array) { cuda_drop(array, gpu); }};
}

DeviceWords State::upload(const void* words, size_t count) {
  DeviceWords array = allocate(count);
  cuda_memcpy_async_to_gpu(array.get(), words, count * sizeof(std::uint64_t), stream_, gpu_);
  cuda_synchronize_stream(stream_, gpu_);
  return array;
}

Buffer State::allocate_buffer(const std::function<size_t(std::int8_t**, bool)>& make,
                              const std::function<void(std::int8_t**)>& release) {
  std::int8_t* handle = nullptr;
  const size_t bytes = make(&handle, false);
  release(&handle);
  require_memory(bytes, gpu_);
  allocated_bytes_ += make(&handle, true);
  return {handle, [release](std::int8_t* buffer) { release(&buffer); }};
}

void State::drop(DeviceWords& key) {
  drop_scratch();
  key.reset();
}

const Scratch& State::scratch(Operation operation, size_t count,
                              const std::function<Scratch()>& make) {
  const std::pair use(operation, count);
  if (const auto found = scratch_.find(use); found != scratch_.end()) return found->second;
  // A circuit alternates between batch sizes, so their scratch is kept. But the multi-bit bootstrap
  // works in smaller, slower chunks when memory is short, so a sweep must not keep all of it.
  if (scratch_bytes_ > cuda_device_total_memory(gpu_) / 8) drop_scratch();
  const size_t bytes_before = allocated_bytes_;
  const Scratch& made = scratch_.emplace(use, make()).first->second;
  scratch_bytes_ += allocated_bytes_ - bytes_before;
  return made;
}

void State::drop_scratch() {
  cuda_synchronize_stream(stream_, gpu_);
  scratch_.clear();
  scratch_bytes_ = 0;
}

}  // namespace fhegpu::tfhe_rs
