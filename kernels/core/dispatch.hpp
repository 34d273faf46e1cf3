#pragma once

// The one place where sizes known at run time choose a template. A size that has none is an error.

#include <type_traits>

#include "kernels/core/error.hpp"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// Calls `call` with `value`, which must be from Low to High, as a compile-time constant.
template <int Low, int High, class Call>
auto with_constant(int value, Call call) {
  if (value == Low) return call(std::integral_constant<int, Low>{});
  if constexpr (Low < High) {
    return with_constant<Low + 1, High>(value, call);
  } else {
    throw NoKernel("no kernel was built for the size ", value);
  }
}

/// The same for the 4, 8 or 16 terms of a multi-bit step.
template <class Call>
auto with_terms(u32 terms, Call call) {
  if (terms == 4) return call(std::integral_constant<int, 4>{});
  if (terms == 8) return call(std::integral_constant<int, 8>{});
  if (terms == 16) return call(std::integral_constant<int, 16>{});
  throw NoKernel("no kernel was built for steps of ", terms, " terms");
}

}  // namespace fhegpu::kernels
