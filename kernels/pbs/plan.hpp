#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/math/limbs.hpp"
#include "kernels/runtime/device_limits.hpp"
#include "kernels/types/shapes.hpp"

namespace fhegpu::kernels {

enum class RotationKernel : u8 {
  kWide,           ///< Tuned shape, large batches: two warps a ciphertext.
  kNarrow,         ///< Tuned shape, small batches: a multiprocessor a ciphertext.
  kNarrowCluster,  ///< The same on two multiprocessors.
  kResident,       ///< Any shape whose spectra fit in shared memory.
  kStaged,         ///< Any shape: a few launches a step, through global memory.
};

/// How a run of consecutive ciphertexts is rotated.
struct RotationPlan {
  RotationKernel kernel;
  size_t count = 0;
  u32 chunk = 0;  ///< Ciphertexts a launch; it bounds the scratch.
  u32 ciphertexts_per_block = 1;
  u32 threads = 0;
  size_t shared_bytes = 0;
  bool bundles_first = false;  ///< Every step's keybundle is written before the rotation starts.
  int log_tile = 0;            ///< Staged: log2 of the slots that one block multiplies.
  size_t scratch_bytes = 0;
};

struct BootstrapPlan {
  BootstrapShape shape;
  Limbs limbs;  ///< Of the key that the plan needs.
  std::string variant;
  std::vector<RotationPlan> runs;
  size_t scratch_bytes = 0;
};

inline constexpr std::string_view kExactVariant = "exact";

/// The names that plan_bootstrap() accepts.
std::vector<std::string_view> bootstrap_variants();

/// Picks the kernels, their launch shapes and the scratch; the fastest FFT ones if `variant` is
/// empty. Throws NoKernel.
BootstrapPlan plan_bootstrap(const BootstrapShape& shape, size_t batch, const DeviceLimits& device,
                             std::string_view variant = {});

}  // namespace fhegpu::kernels
