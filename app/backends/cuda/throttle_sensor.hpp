#pragma once

namespace fhegpu {

/// Asks NVML why a GPU's clock is what it is. NVML comes with the driver, and may be absent.
class ThrottleSensor {
 public:
  explicit ThrottleSensor(int device);

  /// False without NVML.
  [[nodiscard]] bool throttled() const;

 private:
  void* handle_ = nullptr;
  int (*read_reasons_)(void* handle, unsigned long long* reasons) = nullptr;
};

}  // namespace fhegpu
