#pragma once

// Checks a caller's fhegpu_parameter_set, and converts it and its companions (the parameters for
// the drift technique, compression and squashing) to the types of core/parameter_set.hpp. Each
// checked_ function throws InvalidArgument, which names the first member that is out of its range.

#include <string_view>

#include "fhegpu/fhegpu.h"
#include "kernels/api/context.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels {

/// Returns the caller's struct as this version of the library defines it, with no check of its
/// values.
fhegpu_parameter_set read_set(const fhegpu_parameter_set* given);

/// The groups of a set's members that a key or a plan reads, beside the shape of the GLWEs and the
/// size of the words, which all of them do. A caller need not fill in the other groups.
struct Reads {
  bool small_key = false;  ///< lwe_dimension and small_modulus_bits
  bool keyswitch = false;  ///< keyswitch_base_log and keyswitch_levels
  bool bootstrap = false;  ///< pbs_base_log, pbs_levels, the grouping factor and the modulus switch
  bool encoding = false;   ///< message_modulus and carry_modulus
};

inline constexpr Reads kWholeSet{true, true, true, true};
inline constexpr Reads kForKeyswitch{.small_key = true, .keyswitch = true};
/// A bootstrap reads the encoding to know how much error it may add.
inline constexpr Reads kForBootstrap{.small_key = true, .bootstrap = true, .encoding = true};
inline constexpr Reads kForKeybundle{.small_key = true, .bootstrap = true};
inline constexpr Reads kForDrift{.small_key = true};
inline constexpr Reads kForSquash{.small_key = true, .encoding = true};
inline constexpr Reads kForEncoding{.encoding = true};

/// Checks and converts the groups of members in `reads`. The other groups hold placeholders in the
/// result.
ParameterSet checked_set(const fhegpu_parameter_set* given, Reads reads = kWholeSet);

/// Throws unless `requested` is null or a variant of the context. On a GPU, a colon and the rest of
/// a configuration may follow, which the bootstrap reads (bootstrap/variant.hpp).
void require_known_variant(const Context& context, const char* requested);

/// Throws NoKernel for a set on the 32-bit torus. `results` completes the message "only the 64-bit
/// torus has ...".
void require_64_bit_torus(const ParameterSet& set, const char* results);

// Each function below checks one companion, and the members of the set that it depends on.
DriftShape checked_drift(const fhegpu_parameter_set* given);
DriftShape checked_squashing_drift(const fhegpu_parameter_set* given);
PackingShape checked_packing(const fhegpu_parameter_set* given);
/// Returns the set of the decompression's bootstrap, whose small key is the packing secret key.
ParameterSet checked_decompression(const fhegpu_parameter_set* given);
SquashShape checked_squashing(const fhegpu_parameter_set* given);
PackingShape checked_squashed_packing(const fhegpu_parameter_set* given);

/// Converts packing parameters without checking them.
PackingShape packing_shape(const fhegpu_packing& packing, u32 input_dimension, u32 factor);

}  // namespace fhegpu::kernels
