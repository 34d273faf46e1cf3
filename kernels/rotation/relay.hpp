#pragma once

// A batch just past a whole wave would pay for another. So its last rotations run as a relay: each
// is cut into legs, and every launch fills the GPU with the legs that are due.
//
// A team is the ciphertexts that one block or cluster rotates. All teams run their first leg in
// order, then their second, and so on. No launch has more places than there are teams, so a team's
// previous leg always ended with an earlier launch, and no block waits for another.

#include "kernels/rotation/rotation.hpp"

namespace fhegpu::kernels {

/// Consecutive teams that run the same steps.
struct Heat {
  u32 first_team;
  u32 teams;
  u32 first_step;
  u32 steps;
};

/// One launch: the last teams of one leg, then the first of the next.
struct RelayRound {
  Heat heats[2];
  GlweOutputs batons;  ///< The accumulators between legs.

  static constexpr RelayRound unbroken(u32 teams, u32 steps) {
    return {{{0, teams, 0, steps}, {}}, {}};
  }

  [[nodiscard]] constexpr u32 teams() const { return heats[0].teams + heats[1].teams; }
};

/// What one place of a round runs.
class Leg {
 public:
  FHEGPU_HOST_DEVICE Leg(const Rotation& rotation, const RelayRound& round, u32 place)
      : rotation_(rotation),
        batons_(round.batons),
        heat_(round.heats[0]),
        team_(heat_.first_team + place) {
    if (place < heat_.teams) return;
    team_ = round.heats[1].first_team + place - heat_.teams;
    heat_ = round.heats[1];
  }

  /// All of a team's steps.
  FHEGPU_HOST_DEVICE Leg(const Rotation& rotation, u32 team)
      : rotation_(rotation), heat_{team, 1, 0, rotation.shape.steps()}, team_(team) {}

  [[nodiscard]] FHEGPU_HOST_DEVICE u32 team() const { return team_; }
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 first_step() const { return heat_.first_step; }
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 steps() const { return heat_.steps; }

  [[nodiscard]] FHEGPU_HOST_DEVICE InitialPolynomial input(u32 ciphertext, u32 polynomial) const {
    if (first_step() == 0) return {rotation_, ciphertext, polynomial};
    return {baton(ciphertext, polynomial), rotation_.shape.polynomial_size};
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE FinalPolynomial output(u32 ciphertext, u32 polynomial) const {
    if (first_step() + steps() == rotation_.shape.steps())
      return {rotation_, ciphertext, polynomial};
    return {baton(ciphertext, polynomial), rotation_.shape.polynomial_size};
  }

 private:
  [[nodiscard]] FHEGPU_HOST_DEVICE u64* baton(u32 ciphertext, u32 polynomial) const {
    return batons_[ciphertext] + polynomial * rotation_.shape.polynomial_size;
  }

  const Rotation& rotation_;
  GlweOutputs batons_;
  Heat heat_;
  u32 team_;
};

}  // namespace fhegpu::kernels
