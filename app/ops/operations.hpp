#pragma once

#include <array>

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

extern const Operation kKeygen;
extern const Operation kKeyswitch;
extern const Operation kKeybundle;
extern const Operation kPbs;
extern const Operation kKsPbs;
extern const Operation kGates;
extern const Operation kRand;
extern const Operation kRng;
extern const Operation kBitReverse;

/// In the order in which they run: what others build on comes first.
inline constexpr std::array kOperations{&kKeygen, &kKeyswitch, &kKeybundle, &kPbs,       &kKsPbs,
                                        &kGates,  &kRand,      &kRng,       &kBitReverse};

extern const Operation kKeyswitchNoise;
extern const Operation kModulusSwitchNoise;
extern const Operation kPbsNoise;

inline constexpr std::array kNoiseOperations{&kKeyswitchNoise, &kModulusSwitchNoise, &kPbsNoise};

inline std::span<const Operation* const> operations_for(Purpose purpose) {
  if (purpose == Purpose::kNoise) return kNoiseOperations;
  return kOperations;
}

/// If the last result is a study of a bootstrap's noise, adds the failure probability that follows
/// from it and from the set's other stages: as measured before it, or else as predicted.
void add_failure_probability(std::span<CaseResult> results, const Parameters& set);

}  // namespace fhegpu::ops
