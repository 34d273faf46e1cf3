#include "kernels/pbs/relay_plan.hpp"

#include <algorithm>

namespace fhegpu::kernels {
namespace {

/// Starting a launch and passing its batons takes about as long as this many steps.
constexpr u32 kHandOverSteps = 2;

size_t duration(const RelayPlan& plan) {
  return plan.rounds() * (ceil_div(plan.steps, plan.legs) + kHandOverSteps);
}

}  // namespace

u32 RelayPlan::rounds() const { return static_cast<u32>(ceil_div(teams * legs, places)); }

RelayRound RelayPlan::round(u32 index, GlweOutputs batons) const {
  const auto heat = [&](u32 leg, u32 first_team, u32 most) -> Heat {
    if (leg == legs || most == 0) return {};
    const u32 first_step = steps * leg / legs;
    return {first_team, std::min(most, teams - first_team), first_step,
            steps * (leg + 1) / legs - first_step};
  };
  const u32 leg = index * places / teams;
  const Heat first = heat(leg, index * places % teams, places);
  return {{first, heat(leg + 1, 0, places - first.teams)}, batons};
}

RelayPlan plan_relay(size_t batch, u32 team_size, u32 places, u32 steps) {
  const size_t wave = size_t{places} * team_size;
  if (batch < wave) return {};
  const auto count = static_cast<u32>(wave + batch % wave);
  RelayPlan best{count, static_cast<u32>(ceil_div(count, team_size)), places, steps};
  // With as many legs as places every round is full, so more cannot help.
  for (RelayPlan plan = best; plan.legs <= std::min(steps, places); ++plan.legs) {
    if (duration(plan) < duration(best)) best = plan;
  }
  return best.legs > 1 ? best : RelayPlan{};
}

}  // namespace fhegpu::kernels
