#pragma once

// The one header through which the executable reaches the library's internals, apart from what its
// own device code in app/backends/cuda is built on.
//
// The functions here plan the parts of a bootstrap that the public interface does not offer by
// themselves. The executable runs them to find the first stage at which a result goes wrong. The
// included headers also give it the library's checks of a set, its circuits as plain data, the
// cards that can be planned for, its exceptions, and the bound on a squash's roundings.

#include "kernels/api/context.hpp"
#include "kernels/api/parameter_set.hpp"
#include "kernels/circuit/circuit.hpp"
#include "kernels/core/device_limits.hpp"
#include "kernels/core/error.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::single_stages {

/// An array of ciphertexts in the context's memory, with one in each row.
struct Rows {
  void* words = nullptr;
  size_t width = 0;              ///< The words in a row. A 128-bit word counts as two.
  const u32* indices = nullptr;  ///< The row of each item, or null if item i is row i.
  size_t word_bytes = sizeof(u64);
};

/// A batch of `count` items. The inputs' masks may be shorter than the set's, and a blind rotation
/// then takes only as many steps as they are long enough for.
struct Batch {
  const fhegpu_context* context;
  size_t count;
  Rows inputs;
  Rows tables;  ///< Only a blind rotation reads this.
  Rows outputs;
};

/// A stage whose arrays are fixed. Its one operand is the key that it reads, or null if it has
/// none.
using PlannedStage = Planned<const fhegpu_key*>;

/// Plans the modulus switch, whose outputs are rows of 32-bit degrees. It has no key.
PlannedStage plan_modulus_switch(const ParameterSet& set, const Batch& batch);
/// Plans the modulus switch and the blind rotation from `first_step` on, with a bootstrap key. Each
/// output is a GLWE.
PlannedStage plan_rotation(const ParameterSet& set, const Batch& batch, size_t first_step,
                           const fhegpu_plan_options& options);
/// Works like plan_rotation(), but with a squashing key and on GLWEs of 128-bit words.
PlannedStage plan_rotation_128(SquashShape shape, const Batch& batch, size_t first_step);
/// Plans the keybundles of each input, formed in the Fourier domain from a key of new_fft_key() and
/// then transformed back.
PlannedStage plan_fourier_keybundles(const ParameterSet& set, const Batch& batch);

/// Returns a number that is equal for variants that read the same form of a set's bootstrap key, so
/// that they can share one key.
size_t key_form(const fhegpu_context* context, const ParameterSet& set, const char* variant);

/// What the bootstrap's planner is told of a GPU.
struct PlanningTarget {
  DeviceLimits limits;
  int architecture;  ///< The compute capability for which kernels are compiled.
};

/// Returns a GPU context's target. Throws NoKernel for a host context.
PlanningTarget planning_target(const fhegpu_context* context);

// These two return the number of the form that FFT variants read, and a key of that form that has
// no words yet. Keybundles can be formed from it even if the set's digits are too large for an FFT.
size_t fft_key_form(const fhegpu_context* context, const ParameterSet& set);
fhegpu_key* new_fft_key(const fhegpu_context* context, const ParameterSet& set);

}  // namespace fhegpu::kernels::single_stages
