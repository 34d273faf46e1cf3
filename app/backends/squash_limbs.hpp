#pragma once

#include "app/model/parameters.hpp"

namespace fhegpu {

/// How the library cuts the words of a set's squashing key, beside one limb that is not exact.
struct SquashLimbs {
  size_t exact;
  int bits;
  double log2_wrong_rounding;  ///< The chance of it in one squash.

  /// Throws BackendError if doubles cannot carry the set's digits.
  static SquashLimbs of(const Parameters& set);
};

}  // namespace fhegpu
