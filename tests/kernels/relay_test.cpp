#include <algorithm>
#include <vector>

#include "kernels/pbs/relay_plan.hpp"
#include "tests/support/catch.hpp"

namespace fhegpu::kernels {
namespace {

/// Whether every team runs every step once and in order, and never twice in a round.
bool runs_in_order(const RelayPlan& plan) {
  const Rotation rotation{};
  std::vector<u32> steps_done(plan.teams);
  for (u32 index = 0; index < plan.rounds(); ++index) {
    const RelayRound round = plan.round(index, {});
    if (round.teams() > plan.places) return false;
    const std::vector<u32> before = steps_done;
    for (u32 place = 0; place < round.teams(); ++place) {
      const Leg leg(rotation, round, place);
      if (leg.steps() == 0 || leg.first_step() != before.at(leg.team())) return false;
      steps_done.at(leg.team()) += leg.steps();
    }
  }
  return std::ranges::all_of(steps_done, [&](u32 steps) { return steps == plan.steps; });
}

}  // namespace

TEST_CASE("a relay runs every step of every ciphertext once and in order", "[kernels]") {
  constexpr u32 kTeamSize = 4;
  size_t relays = 0;
  for (const u32 places : {1, 7, 66, 132}) {
    for (const u32 steps : {1, 6, 13, 230, 918}) {
      for (size_t batch = 0; batch < size_t{3} * places * kTeamSize; batch += 3) {
        INFO(batch << " on " << places << " in " << steps << " steps");
        const RelayPlan plan = plan_relay(batch, kTeamSize, places, steps);
        if (plan.count == 0) continue;
        ++relays;
        REQUIRE(plan.count <= batch);
        REQUIRE((batch - plan.count) % (size_t{places} * kTeamSize) == 0);
        REQUIRE(plan.teams == ceil_div(plan.count, kTeamSize));
        REQUIRE(runs_in_order(plan));
      }
    }
  }
  CHECK(relays > 1000);
}

TEST_CASE("only a batch that ends in part of a wave is relayed", "[kernels]") {
  const auto relayed = [](size_t batch) { return plan_relay(batch, 4, 132, 918).count; };
  CHECK(relayed(527) == 0);
  CHECK(relayed(528) == 0);
  CHECK(relayed(529) == 529);
  CHECK(relayed(1056) == 0);
  CHECK(relayed(4096) == 928);
}

}  // namespace fhegpu::kernels
