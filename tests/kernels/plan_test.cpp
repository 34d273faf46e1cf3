// The plans of the bootstrap and the keyswitch fit their card and its memory. planner_test.cpp has
// the choice among the bootstrap's configurations.

#include "kernels/keyswitch/plan.hpp"

#include "app/backends/library_terms.hpp"
#include "kernels/bootstrap/planner.hpp"
#include "kernels/core/device_limits.hpp"
#include "kernels/core/error.hpp"
#include "kernels/fft/precision.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

using test::card;
using test::kGiB;

BootstrapShape bootstrap_shape(const Parameters& set) {
  return backends::kernel_set(set).bootstrap;
}
KeyswitchShape keyswitch_shape(const Parameters& set) {
  return backends::kernel_set(set).keyswitch;
}
std::string default_variant(const Parameters& set) {
  return fft::can_carry(backends::kernel_set(set)) ? "" : "exact";
}

BootstrapPlan plan_bootstrap(const BootstrapShape& shape, size_t batch, const DeviceLimits& device,
                             const std::string& variant = {}) {
  return Planner(shape, device, Variant::parse(variant)).plan(batch);
}

BootstrapShape shape_of(const std::string& name) { return bootstrap_shape(test::set_named(name)); }

std::vector<Parameters> every_set() {
  std::vector<Parameters> sets = test::sets_in("all");
  std::ranges::copy(test::sets_in(test::kOddShapes), std::back_inserter(sets));
  return sets;
}

void check_fits(const BootstrapPlan& plan, size_t batch, const DeviceLimits& device) {
  CHECK(plan.count == batch);
  CHECK(plan.schedule().chunk > 0);
  CHECK(plan.scratch_bytes() <= device.free_bytes);
  if (const auto* resident = std::get_if<ResidentPlan>(&plan.kernel)) {
    CHECK(resident->shared_bytes <= device.shared_bytes_per_block);
    CHECK(resident->threads % kWarpSize == 0);
  } else if (const auto* staged = std::get_if<StagedPlan>(&plan.kernel)) {
    // All blocks of a cooperative grid must fit at once.
    CHECK(staged->blocks / device.multiprocessors * staged->shared_bytes <=
          device.shared_bytes_per_block);
  } else if (const auto* fixed = std::get_if<FixedPlan>(&plan.kernel)) {
    CHECK(fixed->config.shared_bytes() <= device.shared_bytes_per_block);
    CHECK((fixed->config.cluster_blocks == 1 || device.compute_capability >= 90));
  } else {
    CHECK(device.compute_capability >= 90);
  }
}

}  // namespace

TEST_CASE("every set has plans that fit each known card", "[kernels]") {
  for (const Parameters& set : every_set()) {
    for (const auto& [name, device] : known_cards()) {
      for (const size_t batch : {1, 33, 133, 529, 4096, 65536}) {
        INFO(set.name << " at " << batch << " on " << name);
        for (const std::string& variant : {default_variant(set), std::string("exact")}) {
          check_fits(plan_bootstrap(bootstrap_shape(set), batch, device, variant), batch, device);
        }
      }
    }
  }
}

TEST_CASE("one key serves every batch however little memory is free", "[kernels]") {
  DeviceLimits device = GENERATE(card("a100"), card("rtx4090"), card("h100"));
  for (const Parameters& set : every_set()) {
    const auto form_at = [&](size_t batch, size_t free_bytes) {
      device.free_bytes = free_bytes;
      return plan_bootstrap(bootstrap_shape(set), batch, device, default_variant(set)).key;
    };
    const KeyForm form = form_at(1, 78 * kGiB);
    CHECK(form.interleaved == interleaves_key(bootstrap_shape(set), device));
    for (const size_t free_bytes : {size_t{8} << 20, kGiB, 78 * kGiB}) {
      for (const size_t batch : {0, 1, 33, 133, 529, 700, 4096}) {
        INFO(set.name << " at " << batch << " with " << free_bytes);
        CHECK(form_at(batch, free_bytes) == form);
      }
    }
  }
}

TEST_CASE("streamed keybundles leave room for the rotation that reads them", "[kernels]") {
  for (const u32 multiprocessors : {16, 60, 114, 132}) {
    DeviceLimits device = card("h100");
    device.multiprocessors = multiprocessors;
    device.cluster_counts = {multiprocessors / 2};
    for (size_t batch = 1; batch <= 400; ++batch) {
      const BootstrapPlan plan = plan_bootstrap(shape_of("2_2-mb4"), batch, device);
      if (std::holds_alternative<ThroughputPlan>(plan.kernel)) continue;
      const auto& latency = std::get<LatencyPlan>(plan.kernel);
      const u32 rotating = latency.schedule.chunk * latency.blocks_per_ciphertext;
      const u32 writing = latency.writing_blocks(latency.schedule.chunk);
      CHECK(writing > 0);
      CHECK(writing + rotating <= multiprocessors);
    }
  }
}

TEST_CASE("a display's watchdog gets launches of under a second", "[kernels]") {
  DeviceLimits display = card("rtx4090");
  display.has_watchdog = true;
  // Its FP64 units allow at most 5,000 bootstraps of 2_2 a second, and 45 of 4_4. Its integer units
  // allow about 40,000 of 2_2.
  CHECK(plan_bootstrap(shape_of("2_2"), 16000, card("rtx4090")).schedule().chunk > 10000);
  CHECK(plan_bootstrap(shape_of("2_2"), 16000, display).schedule().chunk <= 40000 / 4);
  CHECK(plan_bootstrap(shape_of("2_2"), 16000, display, "resident").schedule().chunk <= 5000 / 4);
  CHECK(plan_bootstrap(shape_of("4_4"), 128, display).schedule().chunk <= 45 / 4);
  for (const char* set : {"2_2", "2_2-mb4", "4_4-mb3"}) {
    check_fits(plan_bootstrap(shape_of(set), 16000, display), 16000, display);
  }
}

TEST_CASE("scratch stays small and follows the free memory", "[kernels]") {
  CHECK(plan_bootstrap(shape_of("2_2-mb4"), 4096, card("h100")).scratch_bytes() <= 64'000'000);
  DeviceLimits nearly_full = card("h100");
  nearly_full.free_bytes = 100 << 20;
  for (const char* set : {"2_2-mb4", "3_3-mb2", "3_3-mb4", "4_4"}) {
    for (const size_t batch : {1, 32, 65536}) {
      INFO(set << " at " << batch);
      check_fits(plan_bootstrap(shape_of(set), batch, nearly_full), batch, nearly_full);
    }
  }
  CHECK(keyswitch::plan_keyswitch(keyswitch_shape(test::set_named("2_2")), 65536, nearly_full)
            .scratch_bytes <= 50 << 20);
}

TEST_CASE("a split tail needs room for its accumulators", "[kernels]") {
  DeviceLimits nearly_full = card("h100");
  nearly_full.free_bytes = 20 << 20;
  CHECK(plan_bootstrap(shape_of("2_2"), 1000, card("h100")).schedule().tail.count == 1000);
  CHECK(plan_bootstrap(shape_of("2_2"), 1000, nearly_full).schedule().tail.count == 0);
}

TEST_CASE("the shapes that run on a GPU have steps enough for a split tail", "[kernels]") {
  const auto splits = [](const Parameters& set, size_t batch, const char* variant) {
    return plan_bootstrap(bootstrap_shape(set), batch, card("h100"), variant)
               .schedule()
               .tail.count > 0;
  };
  for (const Parameters& set : {test::set_named("tuned"), test::set_named("tuned-mb4"),
                                test::sets_in("tests/data/sanitizer_shapes.json").at(0),
                                test::sets_in("tests/data/sanitizer_shapes.json").at(1)}) {
    INFO(set.name);
    CHECK(splits(set, 529, "throughput"));
  }
  CHECK(splits(test::set_named("tuned"), 133, "latency:cluster_blocks=1"));
  CHECK(splits(test::set_named("tuned"), 133, "latency:cluster_blocks=2"));
}

TEST_CASE("kernels keep half words only where the noise model allows it", "[kernels]") {
  size_t halved = 0;
  for (const Parameters& set : every_set()) {
    if (!fft::half_words_suffice(bootstrap_shape(set))) continue;
    ++halved;
    CHECK(noise::half_words_are_enough(set));
  }
  CHECK(halved > 0);
}

TEST_CASE("no keyswitch block can overflow its sums", "[kernels]") {
  for (const Parameters& set : every_set()) {
    for (const DeviceLimits& device : {card("a100"), card("rtx4090"), card("h100")}) {
      for (const size_t batch : {1, 64, 4096}) {
        const keyswitch::KeyswitchPlan plan =
            keyswitch::plan_keyswitch(keyswitch_shape(set), batch, device);
        const u64 largest_digit_byte = u64{1} << std::min(set.keyswitch.base_log - 1, 7);
        CHECK(plan.slices_per_block > 0);
        CHECK(plan.slices_per_block * keyswitch::KeyswitchLayout::kSliceDepth * largest_digit_byte *
                  255 <
              u64{1} << 31);
      }
    }
  }
}

}  // namespace fhegpu::kernels::bootstrap
