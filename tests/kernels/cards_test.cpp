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
  const DeviceLimits turing = test::card("t4");
  for (const size_t batch : {1, 9, 65, 4096}) {
    INFO("batch " << batch);
    const keyswitch::KeyswitchPlan plan = keyswitch::plan_keyswitch(kShape, batch, turing);
    CHECK(keyswitch::ring_bytes(plan.buffers, keyswitch::kKeyswitchTiles[plan.tile]) <=
          turing.shared_bytes_per_block);
    CHECK(keyswitch::plan_keyswitch(kShape, batch, test::card("rtx4090")).buffers ==
          keyswitch::kLongRing);
  }
}

TEST_CASE("planning for another card takes its limits if this one has them", "[kernels]") {
  const DeviceLimits h100 = test::card("h100");
  const DeviceLimits ada = planned_for(h100, "sm_89");
  CHECK(ada.shared_bytes_per_block == test::card("l4").shared_bytes_per_block);
  CHECK(ada.fp64_lanes == 2);
  CHECK_FALSE(ada.has_clusters());
  CHECK(ada.multiprocessors == h100.multiprocessors);
  CHECK(ada.memory_bytes_per_microsecond == h100.memory_bytes_per_microsecond);

  const DeviceLimits l4 = planned_for(h100, "l4");
  CHECK(l4.multiprocessors == 58);
  CHECK(l4.memory_bytes_per_microsecond == 300e3);
  // A cooperative launch could not run more blocks than the real card holds.
  CHECK(planned_for(h100, "b200").multiprocessors == h100.multiprocessors);
  CHECK(planned_for(h100, "rtx5090").clusters(16) == 0);

  CHECK_THROWS_WITH(planned_for(test::card("a100"), "sm_90"), mentions("instructions"));
  CHECK_THROWS_WITH(planned_for(test::card("rtx4090"), "a100"),
                    mentions("163 KiB") && mentions("has 99"));
  CHECK_THROWS_AS(planned_for(h100, "sm_70"), InvalidArgument);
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
