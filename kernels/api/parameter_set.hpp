#pragma once

#include <string_view>

#include "fhegpu/fhegpu.h"
#include "kernels/api/context.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels {

/// Throws InvalidArgument, which names the first member that is out of its range.
ParameterSet checked_set(const fhegpu_parameter_set* given);

/// The variant to ask the context for: `requested` if that is given, else "exact" for a set that an
/// FFT cannot carry, else an empty name. Throws if `requested` is unknown, or is such an FFT.
std::string_view safe_variant(const Context& context, const ParameterSet& set,
                              const char* requested);

}  // namespace fhegpu::kernels
