#pragma once

// The one place where sizes known at run time choose a template.

#include <type_traits>

#include "kernels/math/portable.hpp"

namespace fhegpu::kernels {

/// Calls `call` with `value`, which is from Low to High, as a compile-time constant.
template <int Low, int High, class Call>
auto with_constant(int value, Call call) {
  if constexpr (Low < High) {
    if (value != Low) return with_constant<Low + 1, High>(value, call);
  }
  return call(std::integral_constant<int, Low>{});
}

/// The same for the terms of a multi-bit step: 4, 8 or 16.
template <class Call>
auto with_terms(u32 terms, Call call) {
  if (terms == 4) return call(std::integral_constant<int, 4>{});
  if (terms == 8) return call(std::integral_constant<int, 8>{});
  return call(std::integral_constant<int, 16>{});
}

}  // namespace fhegpu::kernels
