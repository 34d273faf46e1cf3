#pragma once

// Guesses at the mistake behind a wrong output. A wrong output is often the right output of a
// slightly different task, so these functions try the common differences and name the one that
// explains the first outputs. They only add to the message of a check that has failed, and never
// fail a case themselves.

#include "app/backends/job.hpp"
#include "app/backends/tasks.hpp"

namespace fhegpu::checks {

/// Returns the mistake that explains the job's output, or an empty string if none fits. It tries
/// data left from the call before, ignored index arrays, wrong signs, other conventions and, for a
/// bootstrap, a rotation that is off by one. `previous` is the task of the call before, or null.
std::string likely_cause(const backends::KeyswitchTask& task, const backends::Job& job,
                         const backends::Task* previous);
std::string likely_cause(const backends::BootstrapTask& task, const backends::Job& job,
                         const backends::Task* previous);

/// Returns a text such as "the input and the table indices are ignored", or an empty string if that
/// is not what happened.
std::string ignored_indices(const backends::BootstrapTask& task, const backends::Job& job);

/// Returns the advice to declare another convention for the keyswitch's digits, if the outputs are
/// right under it, and otherwise an empty string.
std::string other_convention(const backends::KeyswitchTask& task, const backends::Job& job);

}  // namespace fhegpu::checks
