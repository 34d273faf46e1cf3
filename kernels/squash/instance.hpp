#pragma once

#include <tuple>

#include "kernels/squash/layout.hpp"

namespace fhegpu::kernels::squashing {

/// What one build of the kernel knows when compiling. A general instance takes any shape of its
/// size, and keeps the accumulators in global memory. A tuned one is for the shape of a built-in
/// set, and keeps them in shared memory.
template <int LogSlots, bool MultiBit, bool Tuned = false>
struct Instance {
  static constexpr int kLogSlots = LogSlots;
  static constexpr u32 kSlots = 1U << LogSlots;
  static constexpr bool kMultiBit = MultiBit;
  static constexpr bool kTuned = Tuned;
  static constexpr u32 kThreads = block_threads(kSlots);
  static constexpr u32 kTeams = most_teams(kSlots, MultiBit);
  static constexpr size_t kSharedBytes =
      fft_shared_bytes(kSlots) + (Tuned ? sizeof(u128) * 2 * kSlots : 0);

  /// The same values, if the instance fits, but constants where it knows them.
  FHEGPU_HOST_DEVICE static constexpr Layout with_constants(Layout layout) {
    layout.shape.polynomial_size = 2 * kSlots;
    if (Tuned) {
      layout.shape.glwe_size = 3;
      layout.shape.gadget = MultiBit ? Gadget{18, 4} : Gadget{24, 3};
      layout.shape.grouping = MultiBit ? 4 : 1;
      layout.limbs = {3, MultiBit ? 22 : 18};
    }
    return layout;
  }

  static constexpr bool fits(const Layout& layout) {
    const auto values_of = [](const Layout& of) {
      return std::tuple(of.shape.polynomial_size, of.shape.glwe_size, of.shape.gadget.base_log,
                        of.digit_count(), of.shape.grouping, of.limbs.exact, of.limbs.bits);
    };
    return values_of(layout) == values_of(with_constants(layout));
  }
};

using TunedClassic = Instance<10, false, true>;
using TunedMultiBit = Instance<10, true, true>;

}  // namespace fhegpu::kernels::squashing
