#pragma once

// Translates between the executable and libfhegpu: parameter sets into the library's structs, and
// the library's errors into the executable's. The `cuda` and `cpu` backends need all of this. The
// plugin backend uses the structs that its interface shares with the library's. Outside cuda/,
// only this file and planning.cpp include the library's internals.

#include <span>
#include <string>

#include "app/model/error.hpp"
#include "app/model/keys.hpp"
#include "fhegpu/fhegpu.hpp"
#include "fhegpu/plugin.h"
#include "kernels/setup/single_stages.hpp"

namespace fhegpu {
namespace circuit = kernels::circuit;
}  // namespace fhegpu

namespace fhegpu::backends {

/// Casts an integer or a bool, of type Number, to the 32 bits of the C interfaces' fields,
/// unchecked.
template <class Number>
std::uint32_t to_u32(Number value) {
  return static_cast<std::uint32_t>(value);
}

inline fhegpu_drift interface_struct(const Drift& drift) {
  return {to_u32(drift.zeros), drift.bound, drift.sigma_factor, drift.input_variance};
}

inline fhegpu_packing interface_struct(const Packing& packing) {
  return {.glwe_dimension = to_u32(packing.glwe_dimension),
          .polynomial_size = to_u32(packing.polynomial_size),
          .base_log = to_u32(packing.decomposition.base_log),
          .levels = to_u32(packing.decomposition.levels),
          .lwes_per_glwe = to_u32(packing.lwes_per_glwe),
          .storage_bits = to_u32(packing.storage_bits)};
}

/// Returns the set as the library's public interface takes it.
fhegpu_parameter_set library_set(const Parameters& set);

/// Returns the set as the library's internal headers take it, after the library has validated it.
kernels::ParameterSet kernel_set(const Parameters& set);

/// Builds the circuit for an operation on radix integers. Throws Unsupported, with the reason, if
/// the set cannot run it. The library builds the circuits that every backend runs, but their
/// results are judged against plain integers, so a mistake in a circuit still shows.
circuit::Circuit build_circuit(const Parameters& set, const fhegpu_circuit& request,
                               BackendTraits backend = {});

/// Runs `call`, and rethrows an error of the library's public or internal interface as a
/// BackendError. Call is a callable without arguments, whose result is returned.
template <class Call>
auto with_backend_errors(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    throw BackendError(error.what());
  } catch (const kernels::Failure& error) {
    throw BackendError(error.what());
  }
}

/// How the library cuts each 128-bit word of a set's squashing key into limbs, which are parts
/// short enough for an FFT in doubles. One further limb, whose products are not exact, holds the
/// rest.
struct SquashLimbs {
  size_t exact;  ///< The number of limbs whose products are rounded to exact integers.
  int bits;      ///< The bits in each of those limbs.
  double log2_wrong_rounding;  ///< log2 of a bound on the chance that one squash rounds wrongly.

  /// Throws BackendError if doubles cannot carry the set's digits.
  static SquashLimbs of(const Parameters& set);
};

/// Returns source text that initializes the library's fhegpu_parameter_set to the set, in C and in
/// C++. It names every member, so that nothing which changes the failure probability is left to a
/// default.
std::string c_initializer(const Parameters& set);

/// Returns source text for the rows of an array of sets, each as `{"name", initializer},`.
std::string c_initializer_rows(std::span<const Parameters> sets);

}  // namespace fhegpu::backends
