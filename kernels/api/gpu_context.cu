#include "kernels/api/gpu_context.hpp"
#include "kernels/core/aes_reader.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

/// Sets rows[i] = stored.expanded_word(i) for each i below `count`, with a thread for each word. A
/// thread copies a stored word, or computes the AES output that holds a seeded key's mask word.
/// The expansion follows TFHE-rs's seeded keys, and FIPS 197 (NIST, 2001) defines AES.
__global__ void expand_words(const __grid_constant__ StoredRows stored, size_t count, u64* rows) {
  const size_t index = grid_thread();
  if (index < count) rows[index] = stored.expanded_word(kDeviceAesTable, index);
}

}  // namespace

SharedContext GpuContext::with_scratch_limit(size_t bytes) const {
  const auto limited = std::make_shared<GpuContext>(*this);
  limited->scratch_limit_ = bytes;
  return limited;
}

void* GpuContext::allocate(size_t bytes, const std::string& purpose) const {
  free_what_graphs_have_released();
  const DeviceScope scope(index_);
  return allocate_device_bytes(bytes, purpose);
}

void GpuContext::release(void* memory) const noexcept {
  cudaFree(memory);
  free_what_graphs_have_released();
}

void GpuContext::copy(void* target, const void* source, size_t bytes, void* stream) const {
  const DeviceScope scope(index_);
  copy_async(static_cast<std::byte*>(target), static_cast<const std::byte*>(source), bytes,
             StreamView(stream));
  StreamView(stream).synchronize();
}

void GpuContext::synchronize(void* stream) const {
  const DeviceScope scope(index_);
  StreamView(stream).synchronize();
}

void GpuContext::require_accessible(const void* memory, size_t bytes, const char* name,
                                    HostMemory host_memory) const {
  const DeviceScope scope(index_);
  const cudaPointerAttributes found = attributes_of(memory);
  if (found.type == cudaMemoryTypeUnregistered) {
    if (host_memory == HostMemory::kAllowed) return;
    throw InvalidArgument(name, ": is in the host's memory, not in that of GPU ", index_);
  }
  // Kernels can access page-locked and managed memory too.
  if (found.type != cudaMemoryTypeDevice) return;
  if (found.device != index_) {
    throw InvalidArgument(name, ": is on GPU ", found.device, ", but the plan is for GPU ", index_);
  }
  if (attributes_of(static_cast<const std::byte*>(memory) + bytes - 1).type != found.type) {
    throw InvalidArgument(name, ": its allocation ends before the ", bytes, " bytes of this run");
  }
}

void GpuContext::keep_for_graph(std::shared_ptr<const void> memory, void* stream) const {
  const DeviceScope scope(index_);
  share_with_capturing_graph(std::move(memory), StreamView(stream));
}

DeviceLimits GpuContext::limits_now() const {
  const DeviceScope scope(index_);
  DeviceLimits now = limits_;
  now.free_bytes = std::min(free_device_bytes(), scratch_limit_);
  return now;
}

void GpuContext::expand(const StoredRows& stored, u64* rows) const {
  const DeviceScope scope(index_);
  const size_t count = stored.rows * stored.encoding.row_words();
  launch(expand_words, thread_per_item(count), *stream_, stored, count, rows);
}

std::shared_ptr<Context> make_gpu_context(int device, std::string_view plan_for) {
  const DeviceList list = list_devices();
  if (list.devices.empty()) throw NoKernel("no GPU: ", list.why_none);
  if (device < 0 || device >= std::ssize(list.devices)) {
    throw InvalidArgument("device: is ", device, "; expected 0 to ", list.devices.size() - 1);
  }
  DeviceInfo found = list.devices[device];
  if (const int capability = found.limits.compute_capability;
      capability < kOldestComputeCapability) {
    throw NoKernel("no usable GPU: ", found.name, " has compute capability ", capability / 10, ".",
                   capability % 10, ", and fhegpu needs 7.5 or later");
  }
  const DeviceScope scope(device);
  // Counting clusters takes a kernel and a CUDA context, which listing the devices must not make.
  for (u32 i = 0; i < found.limits.cluster_counts.size() && found.launches_clusters; ++i) {
    found.limits.cluster_counts[i] =
        count_clusters(reinterpret_cast<const void*>(expand_words), 2U << i);
  }
  return std::make_shared<GpuContext>(
      found, plan_for.empty() ? found.limits : planned_for(found.limits, plan_for));
}

}  // namespace fhegpu::kernels
