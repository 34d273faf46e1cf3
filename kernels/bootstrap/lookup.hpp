#pragma once

// A lookup: the programmable bootstrap (bootstrap.hpp) together with the keyswitch and the drift
// technique that a parameter set puts around it. The drift technique adds an encryption of zero to
// a ciphertext, chosen to make the error of its modulus switch small.

#include "kernels/api/plan.hpp"
#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/drift/drift.hpp"
#include "kernels/keyswitch/keyswitch.hpp"

namespace fhegpu::kernels::bootstrap {

/// Applies lookup tables to a batch of ciphertexts. The plain bootstrap, the many-LUT, the fused
/// keyswitch and bootstrap, and each round of a circuit are all a Lookup. Its parts are
///
///     keyswitch -> drift technique -> blind rotation -> extraction of each function -> keyswitch
///
/// of which the keyswitches and the drift technique are optional. The set's key choice decides
/// which of the two keyswitches runs.
class Lookup {
 public:
  struct Request {
    size_t count;
    /// The outputs for each input. With more than one, the outputs lie as [function][item].
    u32 functions = 1;
    /// Whether the inputs and the outputs are both under the key of the set's key choice. Otherwise
    /// the inputs are small LWEs and the outputs large ones.
    bool with_keyswitch = false;
    /// The coefficients between two functions of a table, or 0 if they share the messages evenly.
    u32 function_stride = 0;
  };

  struct Keys {
    KeyswitchKey keyswitch;
    BootstrapKey bootstrap;
    const u64* drift_zeros;  ///< Null unless the drift technique is to be applied.
  };

  /// `given_set` is the caller's struct from which `plan` was made.
  Lookup(const KeyedPlan& plan, const fhegpu_parameter_set* given_set, Request request);

  [[nodiscard]] const KernelChoice& choice() const { return rotation_.choice; }
  [[nodiscard]] size_t scratch_bytes() const;

  /// Returns views of the caller's keys, and throws InvalidArgument unless they are complete and
  /// fit. `keyswitch_key` is read only with a keyswitch.
  [[nodiscard]] Keys checked_keys(const KeyedPlan& plan, const fhegpu_key* keyswitch_key,
                                  const fhegpu_key* bootstrap_key) const;

  /// Runs or queues the lookup. With a keyswitch, all inputs are read before any output is written,
  /// so the two may overlap.
  void run(const Keys& keys, LweInputs inputs, GlweInputs tables, LweOutputs outputs,
           Scratch scratch, void* stream) const;

 private:
  /// Takes from the scratch the array for the ciphertexts between the keyswitch and the bootstrap,
  /// whichever of the two comes first.
  LweOutputs take_intermediates(Scratch& scratch) const;
  void run_bootstrap(const Keys& keys, LweInputs inputs, GlweInputs tables, LweOutputs outputs,
                     Scratch scratch, void* stream) const;

  ParameterSet set_;
  Request request_;
  KeyForm key_form_;
  drift::DriftReduction drift_;
  PlannedManyLut rotation_;
  keyswitch::PlannedKeyswitch keyswitch_{};
};

}  // namespace fhegpu::kernels::bootstrap
