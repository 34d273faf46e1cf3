#include "kernels/runtime/buffer.hpp"

#include "kernels/runtime/device.hpp"

namespace fhegpu::kernels {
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
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw out_of_memory(bytes, purpose);
  }
  check(status, "allocate GPU memory");
  return data;
}

}  // namespace fhegpu::kernels
