#include "integrations/tfhe-rs/plugin/limits.hpp"

#include <limits>
#include <string>

#include <device.h>

namespace fhegpu::tfhe_rs {
namespace {

/// The keyswitch and the packing keyswitch are matrix products, compiled for each level count.
constexpr std::uint32_t kMostMatrixLevels = 9;
constexpr bool kHasClusters = TFHE_RS_ARCHITECTURE >= 90;

void require(bool condition, const char* reason) {
  if (!condition) throw Refusal(reason);
}

void require_within(const char* what, size_t value, size_t least, size_t most) {
  if (value >= least && value <= most) return;
  throw Refusal(std::string("TFHE-rs takes ") + what + " from " + std::to_string(least) + " to " +
                std::to_string(most) + ", and this case has " + std::to_string(value));
}

void require_64_bit_small_ciphertexts(const fhegpu_parameters& set) {
  require(set.small_modulus_bits >= 64, "TFHE-rs's integer layer runs no KeySwitch32 set on a GPU");
}

/// The classic bootstrap with N = 2048, k = 1 and one level has kernels of its own, which are
/// compiled for a few bases. The backend takes them for that shape whatever the base is.
void require_compiled_base(const fhegpu_parameters& set, std::uint32_t gpu) {
  // Without clusters, only the data-centre cards, whose architectures end in 0, take those kernels.
  if (!kHasClusters && TFHE_RS_ARCHITECTURE % 10 != 0) return;
  // A set or a card that the newest kernel does not fit goes to a cluster kernel with fewer bases.
  constexpr std::uint32_t kNewestKernelDimension = 1024;
  constexpr std::uint32_t kNewestKernelSharedBytes = 113 << 10;
  const bool takes_cluster_kernel =
      kHasClusters && (set.lwe_dimension > kNewestKernelDimension ||
                       cuda_get_max_shared_memory(gpu) < kNewestKernelSharedBytes);
  require_within("a pbs_base_log, at N = 2048, k = 1 and one level,", set.pbs_base_log,
                 takes_cluster_kernel ? 22 : 21, takes_cluster_kernel ? 24 : 25);
}

}  // namespace

void require_keyswitch(const fhegpu_parameters& set, size_t count) {
  require_64_bit_small_ciphertexts(set);
  if (!cuda_all_gpus_support_sm80()) return;
  require_within("keyswitch levels", set.keyswitch_levels, 1, kMostMatrixLevels);
  // One of its kernels puts eight ciphertexts in each block along the grid's y.
  constexpr size_t kMostKeyswitches = 8 * 65535;
  require_within("a batch of keyswitches", count, 0, kMostKeyswitches);
}

void require_bootstrap(const fhegpu_parameters& set, std::uint32_t gpu) {
  require_64_bit_small_ciphertexts(set);
  const bool is_multi_bit = set.grouping_factor > 1;
  require(!is_multi_bit || set.centered_modulus_switch == 0,
          "TFHE-rs's multi-bit bootstrap has no centered modulus switch");
  if (set.torus_bits == 128) {
    require_within("a squashing polynomial size", set.polynomial_size, 256, 4096);
    require_within("a squashing base_log", set.pbs_base_log, 1, 64);
    return;
  }
  require_within("a polynomial size", set.polynomial_size, 256, 16384);
  if (is_multi_bit) {
    if (kHasClusters) require_within("a multi-bit pbs_base_log", set.pbs_base_log, 1, 32);
  } else if (set.polynomial_size == 2048 && set.glwe_dimension == 1 && set.pbs_levels == 1) {
    require_compiled_base(set, gpu);
  }
}

void require_compression(const fhegpu_parameters& set) {
  require_within("packing levels", set.packing.levels, 1, kMostMatrixLevels);
}

void require_decompression(const fhegpu_parameters& set) {
  require_within("a packing polynomial size", set.packing.polynomial_size, 256, 16384);
  require(set.message_modulus == set.carry_modulus,
          "TFHE-rs decompresses only sets whose message and carry moduli are equal");
}

void require_addressable(size_t words) {
  require_within("a count of words in one array", words, 0, std::numeric_limits<int>::max());
}

void require_memory(size_t bytes, std::uint32_t gpu) {
  // The driver hands out whole pages, and needs room for each kernel that runs for the first time.
  constexpr size_t kSpareBytes = size_t{64} << 20;
  if (cuda_check_valid_malloc(bytes + kSpareBytes, gpu)) return;
  throw Refusal("TFHE-rs needs " + std::to_string((bytes + kSpareBytes) >> 20) +
                " MiB of GPU memory, which is more than is free");
}

}  // namespace fhegpu::tfhe_rs
