#pragma once

#include "app/backends/cuda/cuda_device.hpp"
#include "app/backends/cuda/device_keys.hpp"
#include "app/backends/job.hpp"
#include "app/backends/key_cache.hpp"

namespace fhegpu::cuda {

/// Turns each kind of stage into a launch: it makes the keys, asks for the arrays, and then plans
/// the kernels for the memory that is left.
class StagePlanner {
 public:
  /// Each stage adds to `key_setup_ms` what its keys took to make.
  StagePlanner(const CudaDevice& device, double& key_setup_ms)
      : device_(device),
        stream_(device.stream()),
        fourier_keys_(key_setup_ms),
        keyswitch_keys_(key_setup_ms) {}

  Launch plan(const KeyswitchStage& stage, const std::string& variant, JobArrays& arrays);
  Launch plan(const ModulusSwitchStage& stage, const std::string& variant, JobArrays& arrays);
  Launch plan(const RotationStage& stage, const std::string& variant, JobArrays& arrays);
  Launch plan(const BootstrapStage& stage, const std::string& variant, JobArrays& arrays);
  Launch plan(const KeybundleStage& stage, const std::string& variant, JobArrays& arrays);
  Launch plan(const RandStage& stage, const std::string& variant, JobArrays& arrays);
  Launch plan(const KeygenTask& task, const std::string& variant, JobArrays& arrays);
  Launch plan(const RngTask& task, const std::string& variant, JobArrays& arrays);
  Launch plan(const BitReverseTask& task, const std::string& variant, JobArrays& arrays);

 private:
  /// With the memory that is free now.
  [[nodiscard]] kernels::DeviceLimits limits() const;
  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys, const std::string& variant);
  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys, kernels::KeyForm form);
  Launch plan_through_fourier(const KeybundleStage& stage, JobArrays& arrays);
  /// Drops the cached keys unless `bytes` fit beside them, and throws if they still do not fit.
  void make_room(size_t bytes, const std::string& purpose);

  const CudaDevice& device_;
  kernels::StreamView stream_;
  KeyCache<FourierKey> fourier_keys_;
  KeyCache<KeyswitchKey> keyswitch_keys_;
};

}  // namespace fhegpu::cuda
