#pragma once

// Guesses at the mistake behind a wrong output. A wrong output is often the right output of a
// slightly different task, so these functions try the common differences and name the one that
// explains every output. They only add to the message of a check that has failed, and never fail a
// case themselves.
//
// A few outputs can fit a wrong guess by chance: two rules for the modulus switch often give one
// ciphertext the same rotation. Such a guess must also fit a probe, a further batch that the
// backend runs for this purpose.

#include "app/backends/job.hpp"
#include "app/backends/tasks.hpp"
#include "app/checks/inputs.hpp"
#include "app/harness/inspection.hpp"

namespace fhegpu::checks {

/// The ciphertexts of a probe.
inline constexpr size_t kProbeBatch = 64;
/// The name of a probe as a stage.
inline constexpr const char* kProbeStage = "search for the cause";

/// Returns the source of a probe's inputs. They are uniformly random words, which need not depend
/// on the run's seed.
inline Inputs probe_inputs() { return {0, {kProbeStage}}; }

/// Returns what `search` returns, or an empty string if it throws. A backend that fails during a
/// probe must not hide the failure that is being explained.
std::string cause_or_nothing(const std::function<std::string()>& search);

/// Returns whether `holds` is true of all items below `count`. It is given them in growing pieces,
/// so that a wrong guess costs little, and a right one needs little memory.
bool holds_for_all(size_t count, const std::function<bool(const std::vector<size_t>&)>& holds);

/// Returns the mistake that explains the job's output, or an empty string if none fits. It tries
/// data left from the call before, ignored index arrays, wrong signs, other conventions, key rows
/// in another order and, for a bootstrap, a rotation that is off by one. `previous` is the task of
/// the call before, or null.
std::string likely_cause(const backends::KeyswitchTask& task, const backends::Job& job,
                         const backends::Task* previous);
std::string likely_cause(const backends::BootstrapTask& task, const backends::Job& job,
                         const backends::Task* previous, harness::Inspection& inspection);

/// Returns a text such as "the input and the table indices are ignored", or an empty string if that
/// is not what happened.
std::string ignored_indices(const backends::BootstrapTask& task, const backends::Job& job);

/// Returns the advice to declare another convention for the keyswitch's digits, or to reverse its
/// levels, if the outputs are right under that, and otherwise an empty string.
std::string other_convention(const backends::KeyswitchTask& task, const backends::Job& job);

}  // namespace fhegpu::checks
