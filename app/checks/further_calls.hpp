#pragma once

// The calls that `verify` makes after a case's first one. They catch what real programs meet and
// one fresh batch never shows: a size, input, table or key that a backend remembers from the call
// before, or a shortcut that is wrong. Each call is named for the change that it tests, may draw
// new inputs too, and reuses the earlier memory. It is a valid task that the operation's own check
// judges, so it needs no tolerance of its own. docs/reference/checking.md lists what each call
// shows.
//
// This file has the calls that suit any operation, and edited_tasks.hpp the fuller list for an
// operation on ciphertexts.

#include "app/harness/operation.hpp"

namespace fhegpu::checks {

inline constexpr const char* kSmallerBatchCall = "smaller batch after a larger one";
inline constexpr const char* kOtherKeysCall = "other keys of the same shape";

/// Returns the batch of the further calls: half of the case's, or less if that is needed to keep
/// all of them together about as quick as the first call.
size_t smaller_batch(const harness::CaseId& id, const SharedKeys& keys, bool on_gpu);
/// Returns keys for the same set and backend as `keys`, but from another seed than the run's.
SharedKeys other_keys(const SharedKeys& keys, Seed seed);

/// Returns further calls that suit any operation, since `make` draws each as a new case: a smaller
/// batch, other inputs and, if the operation has keys, other keys.
std::vector<harness::FurtherCall> calls_with_redrawn_cases(const harness::CaseId& id,
                                                           const SharedKeys& keys, Seed seed,
                                                           bool on_gpu, harness::MakeCase make);

/// Adapts calls_with_redrawn_cases() to an Operation's `further_calls`. `Make` is the operation's
/// function that makes a case.
template <harness::MakeCase Make>
std::vector<harness::FurtherCall> redrawn_cases(const harness::CaseId& id, const SharedKeys& keys,
                                                Seed seed, bool on_gpu) {
  return calls_with_redrawn_cases(id, keys, seed, on_gpu, Make);
}

}  // namespace fhegpu::checks
