// What the library does on cards that differ most from an H100: those with 64 KiB of shared memory,
// and those that share the host's memory.

#include <sstream>

#include "kernels/keyswitch/plan.hpp"
#include "kernels/runtime/integrated_memory.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"

namespace fhegpu::kernels {

using test::kGiB;

TEST_CASE("the keyswitch takes the long ring wherever it fits, and else the short", "[kernels]") {
  constexpr KeyswitchShape kShape{2048, 918, {4, 4}, 64};
  DeviceLimits turing = test::kRtx4090;
  turing.compute_capability = 75;
  turing.shared_bytes_per_block = size_t{64} << 10;
  for (const size_t batch : {1, 9, 65, 4096}) {
    INFO("batch " << batch);
    const keyswitch::KeyswitchPlan plan = keyswitch::plan_keyswitch(kShape, batch, turing);
    CHECK(keyswitch::ring_bytes(plan.buffers, keyswitch::kKeyswitchTiles[plan.tile]) <=
          turing.shared_bytes_per_block);
    CHECK(keyswitch::plan_keyswitch(kShape, batch, test::kRtx4090).buffers == keyswitch::kLongRing);
  }
}

TEST_CASE("an integrated GPU may take the page cache but not the host's reserve", "[memory]") {
  // CUDA reports that 10 GiB of 128 are free, so the host's reserve is 8 GiB.
  const auto free_with = [](const std::string& text) {
    std::istringstream meminfo(text);
    return free_integrated_bytes(meminfo, 10 * kGiB, 128 * kGiB);
  };
  CHECK(free_with("MemTotal:       134217728 kB\n"
                  "MemFree:         10485760 kB\n"
                  "HugePages_Total:        0\n"
                  "MemAvailable:   104857600 kB\n"
                  "SwapFree:        16777216 kB\n") == 92 * kGiB);
  CHECK(free_with("MemAvailable: 4194304 kB\n") == 0);
  CHECK(free_with("MemAvailable: 999999999 kB\n") == 120 * kGiB);
  CHECK(free_with("") == 2 * kGiB);
}

}  // namespace fhegpu::kernels
