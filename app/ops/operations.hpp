#pragma once

#include <array>

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

extern const Operation kKeygen;
extern const Operation kKeyswitch;
extern const Operation kKeybundle;
extern const Operation kPbs;
extern const Operation kKsPbs;
extern const Operation kRand;
extern const Operation kRng;
extern const Operation kBitReverse;

/// In the order in which they run: what others build on comes first.
inline constexpr std::array kOperations{&kKeygen, &kKeyswitch, &kKeybundle, &kPbs,
                                        &kKsPbs,  &kRand,      &kRng,       &kBitReverse};

}  // namespace fhegpu::ops
