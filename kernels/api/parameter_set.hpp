#pragma once

#include <string_view>

#include "fhegpu/fhegpu.h"
#include "kernels/api/context.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels {

/// The caller's struct, as this version defines it.
fhegpu_parameter_set read_set(const fhegpu_parameter_set* given);

/// Throws InvalidArgument, which names the first member that is out of its range.
ParameterSet checked_set(const fhegpu_parameter_set* given);

/// Throws as checked_set() does, and NoKernel for a set on the 32-bit torus.
circuit::Limits circuit_limits(const fhegpu_parameter_set* given);

/// Throws unless `requested` is null or a variant of the context.
void require_known_variant(const Context& context, const char* requested);

/// The variant to ask the context for: `requested` if that is given, else "exact" for a set that an
/// FFT would harm, else an empty name. Throws if `requested` is an FFT that cannot carry the set.
std::string_view safe_variant(const ParameterSet& set, const char* requested);

/// Throws NoKernel, which names `results`, for a set on the 32-bit torus.
void require_64_bit_torus(const ParameterSet& set, const char* results);

}  // namespace fhegpu::kernels
