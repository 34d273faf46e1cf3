#pragma once

#include "kernels/rotation/relay.hpp"

namespace fhegpu::kernels {

/// How the end of a batch runs as a relay.
struct RelayPlan {
  u32 count = 0;  ///< Ciphertexts; 0 if there is no relay.
  u32 teams = 0;
  u32 places = 0;  ///< Teams that the GPU runs at once.
  u32 steps = 0;
  u32 legs = 1;

  [[nodiscard]] u32 rounds() const;
  [[nodiscard]] RelayRound round(u32 index, GlweOutputs batons) const;
};

/// Relays the last whole wave and the rest of a batch, if that saves time.
RelayPlan plan_relay(size_t batch, u32 team_size, u32 places, u32 steps);

}  // namespace fhegpu::kernels
