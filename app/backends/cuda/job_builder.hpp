#pragma once

#include "app/backends/cuda/cuda_device.hpp"
#include "app/backends/cuda/device_keys.hpp"
#include "app/backends/guarded_job.hpp"
#include "app/backends/key_cache.hpp"

namespace fhegpu::cuda {

/// Turns each kind of task into a job: it finds the keys, plans, allocates and uploads.
class JobBuilder {
 public:
  using Built = std::unique_ptr<GuardedJob>;

  /// Each job adds to `key_setup_ms` what its keys took to make.
  JobBuilder(const CudaDevice& device, double& key_setup_ms)
      : device_(device),
        stream_(device.stream()),
        fourier_keys_(key_setup_ms),
        keyswitch_keys_(key_setup_ms) {}

  Built build(const KeyswitchTask& task, const std::string& variant);
  Built build(const ModulusSwitchTask& task, const std::string& variant);
  Built build(const RotationTask& task, const std::string& variant);
  Built build(const BootstrapTask& task, const std::string& variant);
  Built build(const KeybundleTask& task, const std::string& variant);
  Built build(const RandTask& task, const std::string& variant);
  Built build(const KeygenTask& task, const std::string& variant);
  Built build(const RngTask& task, const std::string& variant);
  Built build(const BitReverseTask& task, const std::string& variant);

 private:
  using Keyswitcher = std::function<void(kernels::LweInputs, kernels::LweOutputs)>;

  [[nodiscard]] Built new_job(size_t output_words) const;
  /// With the memory that is free now.
  [[nodiscard]] kernels::DeviceLimits limits() const;
  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys, const std::string& variant);
  std::shared_ptr<const FourierKey> fourier_key(const SharedKeys& keys, kernels::KeyForm form);
  Built build_through_fourier(const KeybundleTask& task);
  Keyswitcher keyswitcher(GuardedJob& job, const SharedKeys& keys, size_t batch);
  /// Drops the cached keys unless `bytes` fit beside them.
  void make_room(size_t bytes, const std::string& purpose);

  const CudaDevice& device_;
  kernels::StreamView stream_;
  KeyCache<FourierKey> fourier_keys_;
  KeyCache<KeyswitchKey> keyswitch_keys_;
};

}  // namespace fhegpu::cuda
