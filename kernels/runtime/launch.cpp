#include "kernels/runtime/launch.hpp"

#include <limits>

namespace fhegpu::kernels {
namespace {

int most_shared_bytes() {
  int device = 0;
  int most = 0;
  check(cudaGetDevice(&device), "find the current device");
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "read the shared memory limit");
  return most;
}

/// Loads a kernel, and lets it take the shared memory and the clusters of `shape`. If its limit of
/// shared memory must be raised, it is raised to all that the device has. Were each launch to set
/// just what it needs, another host thread could set a smaller limit just before this one's launch.
void load_kernel(const void* kernel, const LaunchShape& shape) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  if (shape.cluster_blocks > kPortableClusterBlocks) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
          "allow large clusters");
  }
  if (shape.shared_bytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             most_shared_bytes() - static_cast<int>(attributes.sharedSizeBytes)),
        "raise the shared memory limit");
}

/// A LaunchShape as the CUDA runtime takes it.
class LaunchConfig {
 public:
  LaunchConfig(const LaunchShape& shape, cudaStream_t stream)
      : config_{.gridDim = dim3(static_cast<u32>(shape.blocks)),
                .blockDim = dim3(shape.threads),
                .dynamicSmemBytes = shape.shared_bytes,
                .stream = stream,
                .attrs = attributes_,
                .numAttrs = 0} {
    if (shape.cluster_blocks > 1) {
      add(cudaLaunchAttributeClusterDimension).clusterDim = {shape.cluster_blocks, 1, 1};
    }
    if (shape.cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
    if (shape.dependent_launch) {
      add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    }
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

  [[nodiscard]] const cudaLaunchConfig_t* get() const { return &config_; }

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes_[config_.numAttrs].id = id;
    return attributes_[config_.numAttrs++].val;
  }

  cudaLaunchAttribute attributes_[3] = {};
  cudaLaunchConfig_t config_;
};

}  // namespace

void launch_kernel(const void* kernel, LaunchShape shape, StreamView stream,
                   const void* const* arguments) {
  if (shape.blocks == 0) return;
  if (shape.blocks > static_cast<size_t>(std::numeric_limits<int>::max())) {
    throw NoKernel("the work needs more than 2^31 blocks");
  }
  if (shape.shared_bytes > 0 || stream.is_dry_run()) load_kernel(kernel, shape);
  if (stream.is_dry_run()) return;
  check(cudaLaunchKernelExC(LaunchConfig(shape, stream.handle()).get(), kernel,
                            const_cast<void**>(arguments)),
        "launch a kernel");
}

u32 count_clusters(const void* kernel, u32 cluster_blocks) {
  const LaunchShape shape{.blocks = cluster_blocks,
                          .threads = kWarpSize,
                          .shared_bytes = static_cast<size_t>(most_shared_bytes()),
                          .cluster_blocks = cluster_blocks};
  load_kernel(kernel, shape);
  int clusters = 0;
  if (cudaOccupancyMaxActiveClusters(&clusters, kernel, LaunchConfig(shape, nullptr).get()) !=
      cudaSuccess) {
    // The size is more than the device allows. This keeps the next launch from reporting that.
    cudaGetLastError();
    return 0;
  }
  return static_cast<u32>(clusters);
}

}  // namespace fhegpu::kernels
