#pragma once

// The instances of the fixed-shape kernel that are compiled with the library: one for each distinct
// Config in the built-in tuning rows (bootstrap/tuning_rows.txt).

#include "generated/tuning_rows.hpp"
#include "kernels/bootstrap/fixed_shape/plan.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

struct BuiltInInstances {
  std::array<Config, 128> configs{};
  size_t count = 0;

  /// Returns `count` for an instance that is not among them.
  [[nodiscard]] constexpr size_t index_of(const Config& config) const {
    size_t index = 0;
    while (index < count && configs[index] != config) ++index;
    return index;
  }
};

inline constexpr BuiltInInstances kBuiltIn = [] {
  BuiltInInstances instances;
  for_each_row(kTuningRowsFile->text, [&](const TuningRow& row) {
    const auto& [arithmetic, kernel, settings] = row.configuration;
    if (kernel != Kernel::kFixedShape) return;
    const Config config = config_of(row.shape, arithmetic, settings);
    if (instances.index_of(config) == instances.count)
      instances.configs.at(instances.count++) = config;
  });
  return instances;
}();

/// The instances are compiled in three parts, each by a source file of its own. The parts compile
/// in parallel, and clusters are compiled for fewer architectures.
enum class Part : u8 { kFft, kNtt, kCluster };

constexpr Part part_of(const Config& config) {
  if (config.cluster_blocks > 1) return Part::kCluster;
  return config.shape.is_fft() ? Part::kFft : Part::kNtt;
}

/// Returns the kernel of kBuiltIn.configs[index], which must belong to the part `Which`.
template <Part Which>
const void* built_in_kernel(size_t index);

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
