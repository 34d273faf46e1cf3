#pragma once

#include "kernels/squash/layout.hpp"

namespace fhegpu::kernels::squashing {

/// What one build of the kernel knows when compiling. With `Levels` it is for the shape of a
/// built-in set alone, and needs neither loops over parts nor checks for their ends.
template <int LogSlots, bool MultiBit, int Levels = 0>
struct Instance {
  static constexpr int kLogSlots = LogSlots;
  static constexpr u32 kSlots = 1U << LogSlots;
  static constexpr bool kMultiBit = MultiBit;
  static constexpr u32 kThreads = block_threads(kSlots);
  static constexpr u32 kTeams = most_teams(kSlots, MultiBit);

  /// The same values, if the instance fits, but constants where it knows them.
  FHEGPU_HOST_DEVICE static constexpr Layout with_constants(Layout layout) {
    layout.shape.polynomial_size = 2 * kSlots;
    if (Levels > 0) {
      layout.shape.glwe_size = kPolynomialsAtOnce;
      layout.shape.gadget.levels = Levels;
      layout.shape.grouping = MultiBit ? 4 : 1;
      layout.limbs.exact = kQuartet - 1;
    }
    return layout;
  }

  static constexpr bool fits(const Layout& layout) {
    const Layout known = with_constants(layout);
    return layout.shape.multi_bit() == MultiBit && known.shape.slots() == layout.shape.slots() &&
           known.shape.glwe_size == layout.shape.glwe_size &&
           known.digit_count() == layout.digit_count() &&
           known.shape.grouping == layout.shape.grouping &&
           known.limb_count() == layout.limb_count();
  }
};

using TunedClassic = Instance<10, false, 3>;
using TunedMultiBit = Instance<10, true, 4>;

}  // namespace fhegpu::kernels::squashing
