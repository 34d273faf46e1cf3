#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/pbs/relay_plan.hpp"
#include "kernels/runtime/device_limits.hpp"
#include "kernels/types/ggsws.hpp"

namespace fhegpu::kernels {

enum class RotationKernel : u8 {
  kWide,           ///< Tuned shape, large batches: two warps a ciphertext.
  kNarrow,         ///< Tuned shape, small batches: a multiprocessor a ciphertext.
  kNarrowCluster,  ///< The same on two multiprocessors.
  kResident,       ///< Any shape whose spectra fit in shared memory.
  kStaged,         ///< Any shape: the whole grid works on each step, through global memory.
};

/// Of a narrow kernel.
constexpr u32 blocks_per_ciphertext(RotationKernel kernel) {
  return kernel == RotationKernel::kNarrowCluster ? 2 : 1;
}

/// How a batch is rotated.
struct RotationPlan {
  RotationKernel kernel;
  size_t count = 0;
  u32 chunk = 0;                  ///< Ciphertexts a launch; it bounds the scratch.
  bool low_on_memory = false;     ///< The free memory holds less than a wave.
  u32 ciphertexts_per_block = 1;  ///< Resident and staged.
  u32 team_size = 1;              ///< Wide and narrow: the ciphertexts of a block or cluster.
  u32 threads = 0;
  size_t shared_bytes = 0;
  bool half_words = false;  ///< Narrow and resident: the accumulator keeps only its top 32 bits.
  bool interleaved_key = false;  ///< Tensor cores form the keybundles.
  /// Steps whose keybundles are written ahead of each launch; 0 if the kernel forms its own.
  u32 bundled_steps = 0;
  int log_tile = 0;         ///< Staged: log2 of the slots that a block multiplies at a time.
  u32 blocks = 0;           ///< Staged: the grid, all of which runs at once.
  u32 multiprocessors = 0;  ///< Narrow: the device's.
  RelayPlan relay = {};     ///< Wide, and narrow if classic. It is a chunk of its own.
  size_t scratch_bytes = 0;

  /// Whether the keybundles are written while the rotation runs.
  [[nodiscard]] bool streams_bundles() const { return interleaved_key && bundled_steps > 0; }
};

struct BootstrapPlan {
  BootstrapShape shape;
  KeyForm key;  ///< The same for every batch size.
  std::string variant;
  RotationPlan rotation;
};

/// Whether the FFT bootstraps that the planner picks read an interleaved key.
bool interleaves_key(const BootstrapShape& shape, const DeviceLimits& device);

/// The names that plan_bootstrap() accepts.
std::vector<std::string_view> bootstrap_variants();

/// Picks the kernels, their launch shapes and the scratch; the fastest FFT ones if `variant` is
/// empty. Throws NoKernel.
BootstrapPlan plan_bootstrap(const BootstrapShape& shape, size_t batch, const DeviceLimits& device,
                             std::string_view variant = {});

}  // namespace fhegpu::kernels
